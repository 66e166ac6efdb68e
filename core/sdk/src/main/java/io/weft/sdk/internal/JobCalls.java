package io.weft.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Durations;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.SubmitReport;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The calls that find jobs and look after them. */
public final class JobCalls {
  private final ApiCalls calls;

  JobCalls(ApiCalls calls) {
    this.calls = calls;
  }

  /** Lists the apps that match these parameters of the route. */
  public Future<List<AppReport>> find(Map<String, String> filters) {
    String query =
        filters.entrySet().stream()
            .map(filter -> filter.getKey() + "=" + URLEncoder.encode(filter.getValue(), UTF_8))
            .collect(Collectors.joining("&"));
    return calls.get("/apps?" + query, AppReport[].class).map(List::of);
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
