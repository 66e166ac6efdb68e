package io.weft.engine.schedules;

import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.engine.alerts.AlertManager;
import io.weft.engine.apps.Admission;
import io.weft.engine.apps.Ownership;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.ScheduleProgress;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Caller;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.ScheduleChange;
import io.weft.protocol.report.ScheduleReport;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes, lists, changes and deletes schedules at their users' requests. */
public final class ScheduleManager {
  private final Ledger ledger;
  private final ClusterState state;
  private final ScheduleSubmits submits;
  private final Runs runs;
  private final ScheduleTimer timer;

  public ScheduleManager(
      Ledger ledger, Lifecycle lifecycle, Admission admission, AlertManager alerts) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.submits = new ScheduleSubmits(ledger, admission);
    this.runs = new Runs(ledger, admission);
    this.timer = new ScheduleTimer(ledger, lifecycle, alerts, runs);
  }

  public void tick(long elapsedMillis, long nowMillis) {
    timer.tick(elapsedMillis, nowMillis);
  }

  public DryRunReport dryRun(TokenFacts token, AppSpec spec, long nowMillis) {
    return submits.check(token, spec, nowMillis).report();
  }

  /** Makes or replaces a schedule. One that is replaced keeps its handled times, and its pause. */
  public ScheduleChange submit(TokenFacts token, AppSpec submitted, long nowMillis) {
    ScheduleSubmits.Checked checked = submits.check(token, submitted, nowMillis);
    StoredSchedule earlier = checked.earlier();
    StoredSchedule schedule =
        new StoredSchedule(token, checked.spec(), ScheduleProgress.since(nowMillis));
    if (earlier != null) {
      boolean keepsItsTimes =
          earlier.rule().cron().equals(schedule.rule().cron())
              && earlier.rule().zone().equals(schedule.rule().zone());
      ScheduleProgress progress =
          keepsItsTimes && !timer.isRevoked(earlier)
              ? earlier.progress()
              : startAfresh(earlier, nowMillis);
      schedule = schedule.withProgress(progress.withSetback(null));
    }
    set(schedule);
    if (earlier != null && !earlier.key().equals(schedule.key())) {
      remove(earlier);
    }
    if (checked.report().changed()) {
      record(
          token.holder(),
          "scheduled",
          schedule,
          earlier == null ? "was made" : "was replaced",
          nowMillis);
    }
    return new ScheduleChange(
        report(schedule, nowMillis), earlier == null, checked.report().changes());
  }

  /** Starts a run beside the schedule's own times, also while the schedule is paused. */
  public SubmitReport run(
      Caller caller, StoredSchedule schedule, @Nullable String idempotencyKey, long nowMillis) {
    Optional<App> repeated =
        Optional.ofNullable(idempotencyKey)
            .flatMap(key -> state.appIndex().findSubmitted(schedule.user(), key))
            .filter(schedule::hasRun);
    App run = repeated.orElseGet(() -> start(caller, schedule, idempotencyKey, nowMillis));
    return new SubmitReport(run.id(), 1, 1, true);
  }

  public ScheduleReport pause(Caller caller, StoredSchedule schedule, long nowMillis) {
    StoredSchedule paused = schedule.withProgress(schedule.progress().withPaused(true));
    if (!schedule.progress().paused()) {
      ledger.record(new Entry.ScheduleAdvanced(schedule.key(), paused.progress()));
      record(caller, "paused", schedule, "was paused", nowMillis);
    }
    return report(paused, nowMillis);
  }

  /**
   * A schedule whose token was revoked gets the caller's token, so only its owner may resume it.
   */
  public ScheduleReport resume(TokenFacts token, StoredSchedule schedule, long nowMillis) {
    boolean revoked = timer.isRevoked(schedule);
    if (revoked && !token.holder().user().equals(schedule.user())) {
      throw revoked(schedule);
    }
    if (!revoked && !schedule.progress().paused()) {
      return report(schedule, nowMillis);
    }
    Ownership.requireMember(token.holder(), schedule.spec().group());
    if (revoked) {
      submits.check(token, schedule.spec(), nowMillis);
    }
    StoredSchedule resumed =
        new StoredSchedule(
            revoked ? token : schedule.token(),
            schedule.spec(),
            startAfresh(schedule, nowMillis).withPaused(false).withSetback(null));
    set(resumed);
    record(token.holder(), "resumed", schedule, "was resumed", nowMillis);
    return report(resumed, nowMillis);
  }

  /** Its live runs go on. The reply is the schedule as it was. */
  public ScheduleReport delete(Caller caller, StoredSchedule schedule, long nowMillis) {
    ScheduleReport last = report(schedule, nowMillis);
    reportOwedTimes(schedule, nowMillis);
    remove(schedule);
    record(caller, "unscheduled", schedule, "was deleted", nowMillis);
    return last;
  }

  public List<ScheduleReport> list(Predicate<StoredSchedule> visible, long nowMillis) {
    return state.tenants().schedules().all().stream()
        .filter(visible)
        .map(each -> report(each, nowMillis))
        .toList();
  }

  private App start(
      Caller caller, StoredSchedule schedule, @Nullable String idempotencyKey, long nowMillis) {
    if (timer.isRevoked(schedule)) {
      throw revoked(schedule);
    }
    Ownership.requireMember(caller, schedule.spec().group());
    List<App> live = runs.inTheWayOf(schedule);
    if (!live.isEmpty()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s is still live, and the runs of %s may not overlap; wait for it, or kill it"
              .formatted(live.get(0).id(), schedule.name()));
    }
    String due = timer.timetableOf(schedule).format(nowMillis);
    App run = runs.start(schedule, new Entry.ScheduledRun(due, true), idempotencyKey, nowMillis);
    ledger.record(
        new Entry.ScheduleAdvanced(schedule.key(), schedule.progress().withRun(run.id())));
    timer.wake(schedule.key());
    ledger
        .events()
        .recordAction(
            caller,
            "submitted",
            run,
            "was submitted to " + run.queue() + " from its schedule",
            nowMillis);
    return run;
  }

  private ScheduleProgress startAfresh(StoredSchedule schedule, long nowMillis) {
    reportOwedTimes(schedule, nowMillis);
    return schedule.progress().withHandled(schedule.progress().handled().jumpedTo(nowMillis));
  }

  /** Says which times are owed and will now have no run. */
  private void reportOwedTimes(StoredSchedule schedule, long nowMillis) {
    timer
        .owed(schedule, nowMillis)
        .ifPresent(
            runs ->
                ledger
                    .events()
                    .recordOfSchedule(null, "missed", schedule, "left out " + runs, nowMillis));
  }

  private void set(StoredSchedule schedule) {
    ledger.record(new Entry.ScheduleSet(schedule));
    timer.wake(schedule.key());
  }

  private void remove(StoredSchedule schedule) {
    ledger.record(new Entry.ScheduleDeleted(schedule.key()));
    timer.wake(schedule.key());
  }

  private void record(
      Caller caller, String kind, StoredSchedule schedule, String what, long nowMillis) {
    ledger.events().recordOfSchedule(caller, kind, schedule, what, nowMillis);
  }

  private static Refusal revoked(StoredSchedule schedule) {
    return new Refusal(
        Refusal.Kind.CONFLICT,
        "the token that set the schedule %s was revoked; %s may resume it with another token, or whoever takes it over may submit it again"
            .formatted(schedule.name(), schedule.user()));
  }

  public ScheduleReport report(StoredSchedule schedule, long nowMillis) {
    ScheduleProgress progress = schedule.progress();
    ScheduleReport.State shown =
        timer.isRevoked(schedule)
            ? ScheduleReport.State.REVOKED
            : progress.paused() ? ScheduleReport.State.PAUSED : ScheduleReport.State.ACTIVE;
    return new ScheduleReport(
        schedule.name(),
        schedule.user(),
        schedule.spec().group(),
        schedule.token().id(),
        schedule.rule().cron(),
        schedule.rule().zone(),
        schedule.rule().overlap(),
        shown,
        shown == ScheduleReport.State.ACTIVE
            ? timer.firstOpen(schedule, nowMillis).orElse(null)
            : null,
        progress.lastApp(),
        Optional.ofNullable(progress.lastApp())
            .flatMap(state::findApp)
            .map(App::state)
            .orElse(null),
        progress.skipped(),
        progress.setback() == null ? "" : progress.setback().message());
  }
}
