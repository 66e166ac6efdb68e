package io.weft.sdk;

import io.weft.api.AppId;
import io.weft.api.AppProgress;
import io.weft.api.AppState;
import io.weft.api.Outcome;
import io.weft.protocol.report.AppReport;
import org.jspecify.annotations.Nullable;

/**
 * The state of an app at one moment, from {@link WeftClient#status} or {@link WeftClient#follow}.
 *
 * @param message why the app waits, or how it ended
 * @param outcome null until the app has ended
 * @param progress what the app's master last reported, or null
 * @param waiting how many containers the app waits for
 * @param live how many containers the app holds, not counting its master's
 * @param succeeded how many containers have succeeded
 * @param failed how many containers have failed, whether or not they were retried
 */
public record AppStatus(
    AppId id,
    String name,
    String queue,
    AppState state,
    String message,
    @Nullable Outcome outcome,
    @Nullable AppProgress progress,
    long waiting,
    long live,
    long succeeded,
    long failed) {
  static AppStatus of(AppReport app) {
    AppReport.TaskCounts tasks = app.tasks();
    return new AppStatus(
        app.id(),
        app.name(),
        app.queue(),
        app.state(),
        app.message(),
        app.exitCode() == null ? null : new Outcome(app.state(), app.exitCode(), app.message()),
        app.progress(),
        tasks.waiting(),
        tasks.live(),
        tasks.succeeded(),
        tasks.failed());
  }
}
