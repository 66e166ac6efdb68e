package io.weft.engine.schedules;

import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Refusal;
import io.weft.api.Schedule;
import io.weft.engine.apps.Admission;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.Apps;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.StoredSchedule;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Starts, finds and forgets the runs of schedules. */
final class Runs {
  /**
   * How many ended runs of a schedule are kept, of those that succeeded and of the others. Without
   * this, a frequent schedule would push its owner's other jobs out of the history.
   */
  static final int KEPT_RUNS = 100;

  private final Ledger ledger;
  private final Apps apps;
  private final Admission admission;

  Runs(Ledger ledger, Admission admission) {
    this.ledger = ledger;
    this.apps = ledger.state().appIndex();
    this.admission = admission;
  }

  /** A run counts until its last container has stopped, so that two never work at once. */
  List<App> inTheWayOf(StoredSchedule schedule) {
    return schedule.rule().overlap() == Schedule.Overlap.ALLOW
        ? List.of()
        : apps.unsettled().stream().filter(schedule::hasRun).toList();
  }

  /** Throws a {@link Refusal}, and changes nothing, if a submit of the spec would be refused. */
  App start(
      StoredSchedule schedule,
      Entry.ScheduledRun run,
      @Nullable String idempotencyKey,
      long nowMillis) {
    AppSpec spec = schedule.spec();
    App app =
        admission.admitRun(
            new SubmitRequest(
                schedule.token().holder(), spec, MasterSpec.of(spec), idempotencyKey, null, run),
            nowMillis);
    forgetOldRuns(schedule);
    return app;
  }

  /** Throws a {@link Refusal} if a new run would be refused even once the live ones have gone. */
  void requireReplaceable(StoredSchedule schedule) {
    try {
      admission.checkRuns(schedule.token().holder(), schedule.spec(), null);
    } catch (Refusal refusal) {
      // A conflict may be over a place in the queue, which a live run holds itself.
      if (refusal.kind() != Refusal.Kind.CONFLICT) {
        throw refusal;
      }
    }
  }

  private void forgetOldRuns(StoredSchedule schedule) {
    apps.endedOf(schedule.user()).descendingSet().stream()
        .filter(app -> schedule.hasRun(app) && apps.canForget(app))
        .collect(Collectors.partitioningBy(app -> app.state() == AppState.SUCCEEDED))
        .values()
        .stream()
        .flatMap(newestFirst -> newestFirst.stream().skip(KEPT_RUNS))
        .forEach(app -> ledger.record(new Entry.AppForgotten(app.id())));
  }
}
