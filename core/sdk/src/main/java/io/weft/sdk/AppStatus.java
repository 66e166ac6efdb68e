package io.weft.sdk;

import io.weft.api.AppId;
import io.weft.api.AppProgress;
import io.weft.api.AppState;
import io.weft.api.Outcome;
import io.weft.protocol.report.AppReport;
import org.jspecify.annotations.Nullable;

/**
 * An app, as it stood at one moment.
 *
 * @param message why it waits, or how it ended
 * @param outcome null until it has ended
 * @param progress what its master last reported, if anything
 * @param waiting how many containers it waits for
 * @param live how many it holds, beside its master's
 * @param succeeded how many have succeeded
 * @param failed how many have failed, retried or not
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
