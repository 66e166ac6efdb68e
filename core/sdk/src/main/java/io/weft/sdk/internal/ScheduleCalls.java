package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.weft.api.AppSpec;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.ScheduleChange;
import io.weft.protocol.report.ScheduleReport;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The calls of the HTTP API for schedules. A null owner leaves it to the cluster whose is meant.
 */
public final class ScheduleCalls {
  private final ApiCalls calls;

  ScheduleCalls(ApiCalls calls) {
    this.calls = calls;
  }

  public Future<ScheduleChange> submit(AppSpec spec) {
    return calls.post(
        "/apps",
        SpecFormat.write(spec),
        Map.of("Content-Type", Documents.EXPANDED_TYPE),
        ScheduleChange.class);
  }

  public Future<List<ScheduleReport>> list() {
    return calls.get("/schedules", ScheduleReport[].class).map(List::of);
  }

  public Future<ScheduleReport> show(String name, @Nullable String owner) {
    return calls.get(path(name, "", owner), ScheduleReport.class);
  }

  /** Returns the spec as JSON, in the form of a spec file. */
  public Future<Buffer> spec(String name, @Nullable String owner) {
    return calls.get(path(name, "/spec", owner));
  }

  public Future<SubmitReport> run(String name, @Nullable String owner, String idempotencyKey) {
    return calls.post(
        path(name, "/run", owner),
        Map.of(),
        Map.of("Idempotency-Key", idempotencyKey),
        SubmitReport.class);
  }

  public Future<ScheduleReport> pause(String name, @Nullable String owner) {
    return calls.post(path(name, "/pause", owner), Map.of(), ScheduleReport.class);
  }

  public Future<ScheduleReport> resume(String name, @Nullable String owner) {
    return calls.post(path(name, "/resume", owner), Map.of(), ScheduleReport.class);
  }

  public Future<ScheduleReport> delete(String name, @Nullable String owner) {
    return calls.delete(path(name, "", owner), ScheduleReport.class);
  }

  private static String path(String name, String action, @Nullable String owner) {
    return "/schedules/"
        + ApiClient.segment(name, "schedule")
        + action
        + OperatorCalls.parameter("user", owner).replaceFirst("&", "?");
  }
}
