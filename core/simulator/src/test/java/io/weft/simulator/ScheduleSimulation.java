package io.weft.simulator;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.controller.EngineCall;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.document.QueueText;
import io.weft.scheduler.fifo.FifoPlugin;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Runs schedules on the simulated cluster, under its usual faults and with wrong clocks. Nothing
 * happens between two due times, so the calendar leaps to just before the next, and a year takes a
 * quarter of an hour of virtual time.
 */
final class ScheduleSimulation {
  private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();
  private static final long YEAR_BEGINS = Instant.parse("2027-01-01T00:00:00Z").toEpochMilli();
  private static final int STEP_MILLIS = 100;
  private static final long FAR_AHEAD_MILLIS = 800 * DAY_MILLIS;

  /**
   * No clock is further ahead than this, but for those that are {@link #FAR_AHEAD_MILLIS} ahead.
   */
  private static final long NEAR_AHEAD_MILLIS = 2 * DAY_MILLIS;

  private static final Map<String, NavigableSet<Long>> TIMES =
      KnownSchedule.ALL.stream()
          .collect(
              Collectors.toMap(
                  KnownSchedule::name,
                  each -> each.timesBetween(YEAR_BEGINS, YEAR_BEGINS + 2 * FAR_AHEAD_MILLIS)));
  private static final NavigableSet<Long> ALL_TIMES =
      new TreeSet<>(TIMES.values().stream().flatMap(Set::stream).toList());

  private final Map<Host, Long> clockErrors = new HashMap<>();
  private final Timeline time;
  private final World world;
  private final Workload users;
  private final SchedulePromises promises;
  private long calendarOffsetMillis;

  ScheduleSimulation(long seed, Set<Flaw> flaws) {
    time = new Timeline(seed);
    world =
        new Simulation(
                new FifoPlugin(),
                "scheduler: fifo",
                Simulation.builtInMasters(),
                flaws,
                Script.RANDOM)
            .build(time);
    users =
        new Workload(
            world, List.of(), new QueueText("queues", "scheduler: fifo", null, null).parse("fifo"));
    promises = new SchedulePromises(time, TIMES);
  }

  /** Runs so many days under faults, and then a calm week. */
  Simulation.Result run(int days) {
    leapTo(YEAR_BEGINS + 1);
    // Any app may be a run that the next one replaces.
    LongStream.rangeClosed(1, 2L * ALL_TIMES.size())
        .mapToObj(AppId::new)
        .forEach(world.promises()::allowStops);
    world.hosts().forEach(Host::start);
    KnownSchedule.ALL.forEach(this::submit);
    Simulation.await(world, "the schedules are set", users::isAnswered);
    long begins = calendarMillis();
    long faultsEnd = begins + days * DAY_MILLIS;

    watch();
    liveUnderFaults(faultsEnd);
    long calmBegins = calendarMillis() + NEAR_AHEAD_MILLIS + DAY_MILLIS;
    liveUntil(calmBegins + 7 * DAY_MILLIS);
    long ends = calendarMillis();
    time.runFor(15_000);

    if (!time.isBroken()) {
      promises.audit(begins, calmBegins, false);
      promises.audit(calmBegins, ends, true);
    }
    time.log(promises.summary());
    return time.result();
  }

  /** Faults come in spells of other kinds each, with time to recover between two. */
  private void liveUnderFaults(long untilMillis) {
    Resizer operator = new Resizer(world, 3);
    while (calendarMillis() < untilMillis && !time.isBroken()) {
      FaultInjector faults = new FaultInjector(world, operator);
      faults.start();
      for (int day = 0; day < 30 && calendarMillis() < untilMillis; day++) {
        disturb();
        liveUntil(calendarMillis() + DAY_MILLIS);
      }
      faults.stop();
      clockErrors.clear();
      setClocks();
      Simulation.await(
          world,
          "the cluster is whole again",
          () ->
              faults.areHealed()
                  && world.members().stream().allMatch(ResourceManagerHost::seesAllInSync)
                  && users.isAnswered());
    }
  }

  private void disturb() {
    if (time.chance(0.2)) {
      Host host =
          world
              .active()
              .filter(any -> time.chance(0.7))
              .orElseGet(() -> time.oneOf(world.resourceManagers()));
      long error =
          time.oneOf(
              List.of(
                  0L,
                  0L,
                  0L,
                  -900L,
                  900L,
                  -7_200_000L,
                  7_200_000L,
                  -3 * DAY_MILLIS,
                  NEAR_AHEAD_MILLIS,
                  FAR_AHEAD_MILLIS,
                  -YEAR_BEGINS));
      time.log("the clock of " + host + " is off by " + error + " ms");
      clockErrors.put(host, error);
    }
    if (time.chance(0.1)) {
      submit(time.oneOf(KnownSchedule.ALL));
    }
  }

  /** Each version runs for a time of its own, so that some runs are still live at the next time. */
  private void submit(KnownSchedule known) {
    Launch work =
        Script.command(
            2 * STEP_MILLIS + 2 * time.random().nextInt(time.chance(0.3) ? 1500 : 50) + 1, 0);
    AppSpec spec =
        AppSpec.ofTasks(
                known.name(),
                List.of(TaskSpec.of(known.name(), 1, Resources.of(64 * Sizes.MIB, 0.05), work)))
            .withSchedule(known.rule());
    TokenFacts token = new TokenFacts("token", Workload.USER, 0, null, null);
    users.call(
        (engine, now) -> engine.withSchedules(schedules -> schedules.submit(token, spec, now)),
        (change, epoch) -> {});
  }

  private void liveUntil(long untilMillis) {
    while (calendarMillis() < untilMillis && !time.isBroken()) {
      leapTo(
          Math.max(
              calendarMillis(),
              ALL_TIMES.higher(calendarMillis()) - time.random().nextInt(2 * STEP_MILLIS)));
      time.runFor(6 * STEP_MILLIS);
    }
  }

  private long calendarMillis() {
    return time.nowMillis() + calendarOffsetMillis;
  }

  private void leapTo(long millis) {
    calendarOffsetMillis = millis - time.nowMillis();
    setClocks();
  }

  private void setClocks() {
    world
        .hosts()
        .forEach(
            host -> host.setClockOffset(calendarOffsetMillis + clockErrors.getOrDefault(host, 0L)));
  }

  private void watch() {
    setClocks(); // A ResourceManager may have joined.
    world.nodes().stream().flatMap(node -> node.running().stream()).forEach(promises::running);
    world
        .active()
        .ifPresent(
            active ->
                active
                    .call(EngineCall.reading(reports -> promises.look(reports.state())))
                    .onSuccess(promises::read));
    time.after(STEP_MILLIS, this::watch);
  }
}
