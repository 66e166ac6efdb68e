package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.AppSpec;
import io.weft.engine.schedules.ScheduleManager;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Caller;
import io.weft.protocol.report.ScheduleChange;
import io.weft.protocol.report.ScheduleReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.access.ScheduleFinder;
import io.weft.rm.access.Token;
import io.weft.rm.blobs.Blobs;
import io.weft.rm.state.ReplicatedState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes schedules, and shows and changes them for those who may manage them. */
public final class ScheduleService {
  /**
   * A request about one schedule. {@code owner} tells apart several users' schedules of one name.
   */
  public record Request(Token token, String name, @Nullable String owner) {
    private Caller caller() {
      return token.caller();
    }

    private StoredSchedule authorize(ClusterState state) {
      return ScheduleFinder.find(state, caller(), name, owner);
    }
  }

  private interface Call<R> {
    R on(ScheduleManager schedules, StoredSchedule found, long nowMillis);
  }

  private final ReplicatedState state;
  private final Blobs blobs;

  ScheduleService(ReplicatedState state, Blobs blobs) {
    this.state = state;
    this.blobs = blobs;
  }

  public Future<ScheduleChange> submit(Token token, AppSpec spec) {
    return new SpecUploads(state, blobs)
        .decideOnceSafe(
            token.caller(),
            spec,
            (engine, now) ->
                engine.withSchedules(schedules -> schedules.submit(token.facts(), spec, now)));
  }

  public Future<List<ScheduleReport>> list(Caller caller) {
    return state.decide(
        (engine, now) ->
            engine.withSchedules(
                schedules -> schedules.list(each -> AccessPolicy.mayManage(caller, each), now)));
  }

  public Future<ScheduleReport> show(Request request) {
    return decide(request, ScheduleManager::report);
  }

  /** The spec with its secrets, which the caller must hide before showing it. */
  public Future<AppSpec> spec(Request request) {
    return state.read(reports -> request.authorize(reports.state()).spec());
  }

  public Future<SubmitReport> run(Request request, @Nullable String idempotencyKey) {
    blobs.disk().requireRoom(0);
    return decide(
        request,
        (schedules, found, now) -> schedules.run(request.caller(), found, idempotencyKey, now));
  }

  public Future<ScheduleReport> pause(Request request) {
    return decide(
        request, (schedules, found, now) -> schedules.pause(request.caller(), found, now));
  }

  public Future<ScheduleReport> resume(Request request) {
    return decide(
        request, (schedules, found, now) -> schedules.resume(request.token().facts(), found, now));
  }

  public Future<ScheduleReport> delete(Request request) {
    return decide(
        request, (schedules, found, now) -> schedules.delete(request.caller(), found, now));
  }

  private <R> Future<R> decide(Request request, Call<R> call) {
    return state.decide(
        (engine, now) ->
            engine.withSchedules(
                schedules -> call.on(schedules, request.authorize(engine.reports().state()), now)));
  }
}
