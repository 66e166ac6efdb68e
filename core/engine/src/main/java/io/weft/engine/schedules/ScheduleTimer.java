package io.weft.engine.schedules;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Exit;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.Schedule;
import io.weft.engine.alerts.AlertManager;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.engine.state.HandledTimes;
import io.weft.engine.state.Revocations;
import io.weft.engine.state.ScheduleProgress;
import io.weft.engine.state.ScheduleProgress.Cause;
import io.weft.engine.state.ScheduleProgress.Setback;
import io.weft.engine.state.StoredSchedule;
import io.weft.engine.state.Tenants;
import io.weft.protocol.schedule.Timetable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Acts on the times that are due. A run and the mark that its time is handled go into one decision,
 * so a time has one run however often the leader changes.
 */
final class ScheduleTimer {
  /** Many schedules share a midnight, and must not hold the engine up. */
  private static final int LOOKS_PER_TICK = 50;

  private static final long RETRY_MILLIS = 10_000;

  /** A run may have ended during an outage. Its nodes get this long to tell a new leader so. */
  private static final long REJOIN_MILLIS = 30_000;

  /** A schedule needs no look while the clock is in this range, whose end is excluded. */
  private record Sleep(long fromMillis, long untilMillis) {
    static final Sleep NONE = new Sleep(0, Long.MIN_VALUE);

    boolean isOver(long nowMillis) {
      return nowMillis < fromMillis || nowMillis >= untilMillis;
    }
  }

  /** Not journaled, so a new engine looks at every schedule. */
  private final Map<StoredSchedule.Key, Sleep> sleeps = new HashMap<>();

  /** Parsing takes longer than all the rest of a look. */
  private final Map<StoredSchedule.Key, Timetable> timetables = new HashMap<>();

  private final Ledger ledger;
  private final Tenants tenants;
  private final Lifecycle lifecycle;
  private final AlertManager alerts;
  private final Runs runs;

  /** The apps before this one are from an earlier leader. */
  private final AppId firstOwnApp;

  private Revocations checked = Revocations.NONE;
  private long activeMillis;

  ScheduleTimer(Ledger ledger, Lifecycle lifecycle, AlertManager alerts, Runs runs) {
    this.ledger = ledger;
    this.tenants = ledger.state().tenants();
    this.lifecycle = lifecycle;
    this.alerts = alerts;
    this.runs = runs;
    this.firstOwnApp = ledger.state().nextAppId();
  }

  /** A zone that one ResourceManager has accepted may be unknown to the Java of the next. */
  static Timetable parse(Schedule rule) {
    try {
      return new Timetable(rule);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(String.valueOf(e.getMessage()));
    }
  }

  Timetable timetableOf(StoredSchedule stored) {
    return timetables.computeIfAbsent(stored.key(), key -> parse(stored.rule()));
  }

  /** Call this when a schedule is changed or deleted. */
  void wake(StoredSchedule.Key schedule) {
    sleeps.remove(schedule);
    timetables.remove(schedule);
    checked = Revocations.NONE; // Its token may have been revoked while its request waited.
  }

  void tick(long elapsedMillis, long nowMillis) {
    activeMillis += elapsedMillis;
    stopRevoked(nowMillis);
    tenants.schedules().all().stream()
        .filter(each -> each.progress().isActive() && sleepOf(each).isOver(nowMillis))
        .sorted(Comparator.comparingLong(each -> sleepOf(each).untilMillis()))
        .limit(LOOKS_PER_TICK)
        .toList()
        .forEach(each -> sleeps.put(each.key(), look(each, nowMillis)));
  }

  /** The oldest time that is owed, or else the next to come. Empty if the zone is unknown here. */
  Optional<Long> firstOpen(StoredSchedule schedule, long nowMillis) {
    Sleep sleep = sleepOf(schedule);
    if (!sleep.isOver(nowMillis) && !schedule.progress().isHeldBy(Cause.REFUSAL)) {
      return Optional.of(sleep.untilMillis()); // A long listing then parses nothing.
    }
    try {
      return Optional.of(schedule.progress().handled().firstOpen(timetableOf(schedule), nowMillis));
    } catch (Refusal unknownZone) {
      return Optional.empty();
    }
  }

  /** Names the runs that are due and have not started. */
  Optional<String> owed(StoredSchedule schedule, long nowMillis) {
    return firstOpen(schedule, nowMillis)
        .filter(first -> first <= nowMillis)
        .map(first -> stretch(timetableOf(schedule), first, nowMillis));
  }

  boolean isRevoked(StoredSchedule schedule) {
    return schedule.progress().isHeldBy(Cause.REVOCATION)
        || tenants.revocations().of(schedule.token()).isPresent();
  }

  /** The stop is journaled, since a revocation is dropped once its token has expired. */
  private void stopRevoked(long nowMillis) {
    if (!checked.equals(tenants.revocations())) {
      checked = tenants.revocations();
      String what = "has stopped, since the token that set it was revoked";
      tenants.schedules().all().stream()
          .filter(each -> isRevoked(each) && !each.progress().isHeldBy(Cause.REVOCATION))
          .toList()
          .forEach(each -> setBack(each, new Setback(Cause.REVOCATION, what), nowMillis));
    }
  }

  private Sleep sleepOf(StoredSchedule schedule) {
    return sleeps.getOrDefault(schedule.key(), Sleep.NONE);
  }

  private Sleep look(StoredSchedule schedule, long nowMillis) {
    try {
      Timetable times = timetableOf(schedule);
      HandledTimes handled = schedule.progress().handled();
      long first = handled.firstOpen(times, nowMillis);
      if (first > nowMillis) {
        return new Sleep(handled.spanAt(nowMillis).fromMillis(), first);
      }
      fire(schedule, times, first, nowMillis);
      return new Sleep(nowMillis, nowMillis);
    } catch (Refusal refusal) {
      // The time stays open, so its run starts late once the cause is gone.
      Setback setback =
          new Setback(
              Cause.REFUSAL,
              "cannot start "
                  + owed(schedule, nowMillis).orElse("its runs")
                  + ", and keeps trying: "
                  + refusal.getMessage());
      if (!setback.equals(schedule.progress().setback())) {
        setBack(schedule, setback, nowMillis);
      }
      return new Sleep(nowMillis, nowMillis + RETRY_MILLIS);
    }
  }

  /** Of all the times that are owed, only the latest gets a run. */
  private void fire(StoredSchedule schedule, Timetable times, long firstMillis, long nowMillis) {
    long dueMillis = times.last(firstMillis, nowMillis);
    String due = times.format(dueMillis);
    HandledTimes handled = schedule.progress().handled();
    ScheduleProgress next =
        schedule
            .progress()
            .withHandled(
                dueMillis == firstMillis
                    ? handled.extendedTo(dueMillis)
                    : handled.jumpedTo(dueMillis));
    List<App> live = runs.inTheWayOf(schedule);
    if (activeMillis < REJOIN_MILLIS
        && live.stream().anyMatch(run -> run.id().compareTo(firstOwnApp) < 0)) {
      return;
    }
    if (live.isEmpty()) {
      App run = runs.start(schedule, new Entry.ScheduledRun(due, false), null, nowMillis);
      ledger.record(new Entry.ScheduleAdvanced(schedule.key(), next.withRun(run.id())));
      ledger
          .events()
          .record(
              run,
              "submitted",
              "was submitted to %s by its schedule, for %s".formatted(run.queue(), due),
              nowMillis);
    } else if (schedule.rule().overlap() == Schedule.Overlap.SKIP) {
      String what =
          "skipped the run for %s, since %s was still live".formatted(due, live.get(0).id());
      setBack(schedule.withProgress(next), new Setback(Cause.OVERLAP, what), nowMillis);
    } else {
      runs.requireReplaceable(schedule);
      live.forEach(run -> replace(run, due, nowMillis));
      return; // The time stays open until their containers have stopped.
    }
    if (dueMillis != firstMillis) {
      String what = "missed " + stretch(times, firstMillis, dueMillis - 1);
      ledger.events().recordOfSchedule(null, "missed", schedule, what, nowMillis);
    }
  }

  /** Names the times from {@code firstMillis} up to {@code untilMillis}. */
  private static String stretch(Timetable times, long firstMillis, long untilMillis) {
    long lastMillis = times.last(firstMillis, untilMillis);
    return lastMillis == firstMillis
        ? "the run for " + times.format(firstMillis)
        : "the runs from " + times.format(firstMillis) + " to " + times.format(lastMillis);
  }

  private void replace(App run, String due, long nowMillis) {
    if (!run.hasEnded()) {
      String what = "replaced by the run for " + due;
      lifecycle.endApp(run, new Outcome(AppState.KILLED, Exit.CODE_KILLED, what), nowMillis);
      ledger.events().record(run, "killed", "was " + what, nowMillis);
    }
  }

  /** Webhooks are told when a cause first appears, and not at each run that it holds back. */
  private void setBack(StoredSchedule schedule, Setback setback, long nowMillis) {
    ledger.record(
        new Entry.ScheduleAdvanced(schedule.key(), schedule.progress().withSetback(setback)));
    AlertEvent event = setback.cause() == Cause.OVERLAP ? AlertEvent.SKIPPED : AlertEvent.FAILED;
    ledger
        .events()
        .recordOfSchedule(
            null,
            event == AlertEvent.SKIPPED ? "skipped" : "schedule-failed",
            schedule,
            setback.message(),
            nowMillis);
    if (!schedule.progress().isHeldBy(setback.cause())) {
      alerts.tellOwner(schedule, event, setback.message(), nowMillis);
    }
  }
}
