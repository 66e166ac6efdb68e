package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Durations;
import io.weft.protocol.AppSelection;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.SubmitReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The calls that find jobs and look after them. */
public final class JobCalls {
  private final ApiCalls calls;

  JobCalls(ApiCalls calls) {
    this.calls = calls;
  }

  /** A ResourceManager of release 0.1.0 ignores the query, so the selection is applied here too. */
  public Future<List<AppReport>> find(AppSelection selection) {
    long nowMillis = System.currentTimeMillis();
    Predicate<AppReport> wanted =
        app ->
            selection.matches(
                app.user(), app.name(), app.state(), nowMillis - app.submittedAtMillis());
    return calls
        .get("/apps?" + selection.toQuery(), AppReport[].class)
        .map(apps -> Stream.of(apps).filter(wanted).toList());
  }

  public Future<SubmitReport> rerun(AppId app, boolean onlyFailed, String idempotencyKey) {
    return change(app, "rerun", Map.of("failed", onlyFailed), idempotencyKey, SubmitReport.class);
  }

  public Future<AppReport> extend(AppId app, Duration by, String idempotencyKey) {
    return change(
        app, "extend", Map.of("by", Durations.format(by)), idempotencyKey, AppReport.class);
  }

  /** The items of a group's tasks, by index. */
  public Future<List<String>> items(AppId app, String group) {
    return calls.get("/apps/" + app + "/items/" + group, String[].class).map(List::of);
  }

  private <T> Future<T> change(AppId app, String verb, Object body, String key, Class<T> reply) {
    return calls.post("/apps/" + app + "/" + verb, body, Map.of("Idempotency-Key", key), reply);
  }
}
