package io.weft.engine.autoscale;

import static java.util.Objects.requireNonNull;

import io.weft.api.Autoscale;
import io.weft.api.Durations;
import io.weft.api.ServiceSpec;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/**
 * Decides one service's count from a sample of its load each second.
 *
 * <p>The count rises as soon as the load has been too high for most of the last few samples. It
 * falls only to what the highest load of the whole idle time has needed. That time stands still
 * while figures are missing, and begins anew when anything else sets the count.
 */
final class ScalingPolicy {
  /** The median of so many samples counts, so that a pause for garbage collection adds nothing. */
  static final int SMOOTHED_SAMPLES = 5;

  /** A load this little above the target is left alone, so that noise takes no step. */
  static final double TOLERANCE = 1.1;

  /**
   * A step may double the ready instances, or add this many. Requests pile up at an overloaded
   * service, so their number overstates what it needs.
   */
  static final int LEAST_STEP_LIMIT = 2;

  /**
   * The next rise waits for the instances of the last, but not for longer, since they may never
   * come.
   */
  static final long START_PATIENCE_MILLIS = 30_000;

  /** A service that is scaled by cpu is not idle while it needs this much of one instance. */
  private static final double BUSY_INSTANCES = 0.5;

  /** A new count, and why. */
  record Step(int instances, String reason) {}

  private record Peak(long atMillis, int instances, Demand demand) {}

  private final Deque<Demand> samples = new ArrayDeque<>();

  /** Each peak is lower than those before it, so there is at most one for each count. */
  private final Deque<Peak> peaks = new ArrayDeque<>();

  private int count = -1;
  private long observedMillis;
  private long busyAtMillis;
  private long sinceRiseMillis = START_PATIENCE_MILLIS;

  /** {@code maySleep} is false while the service's version has yet to prove itself. */
  Optional<Step> next(ServiceSpec service, ServiceLoad load, boolean maySleep, long elapsedMillis) {
    Autoscale rules = requireNonNull(service.autoscale());
    Demand byCpu = Demand.byCpu(rules, service.resources(), load);
    observedMillis += load.isComplete() ? elapsedMillis : 0;
    if (count != service.instances()) {
      restartAt(service.instances());
    }
    if (load.hadTraffic()
        || load.inFlight() > 0
        || byCpu.instances() >= BUSY_INSTANCES
        || !maySleep) {
      busyAtMillis = observedMillis;
    }
    sinceRiseMillis += elapsedMillis;
    Demand latest = Demand.byRequests(rules, load).max(byCpu);
    Optional<Demand> demand = smoothed(latest, load);
    notePeak(
        demand.map(known -> neededAtMost(rules, known, byCpu, load)).orElse(count),
        demand.orElse(Demand.NONE),
        rules);
    if (count == 0) {
      return Optional.empty();
    }
    // A backlog that is already draining needs no more than what is left of it.
    Optional<Step> step =
        demand
            .flatMap(known -> rise(rules, known.min(latest), load))
            .or(() -> load.isComplete() ? fall(rules) : Optional.empty());
    step.ifPresent(this::take);
    return step;
  }

  private void take(Step step) {
    if (step.instances() > count) {
      sinceRiseMillis = 0;
      samples.clear();
    }
    count = step.instances();
  }

  private void restartAt(int instances) {
    count = instances;
    busyAtMillis = observedMillis;
    samples.clear();
    peaks.clear();
  }

  /**
   * There is no figure while instances start, since what piles up meanwhile shows only how slowly
   * they do.
   */
  private Optional<Demand> smoothed(Demand latest, ServiceLoad load) {
    samples.addLast(latest);
    if (load.ready() == 0 || (load.ready() < count && sinceRiseMillis < START_PATIENCE_MILLIS)) {
      samples.clear();
    } else if (samples.size() > SMOOTHED_SAMPLES) {
      samples.removeFirst();
    }
    return samples.stream()
        .sorted(Demand.BY_SIZE.reversed())
        .skip(SMOOTHED_SAMPLES / 2)
        .findFirst();
  }

  /** An instance whose cpu is unknown may be needed. */
  private static int neededAtMost(Autoscale rules, Demand demand, Demand byCpu, ServiceLoad load) {
    int forCpu =
        rules.cpuPercent() == 0 || load.warmingUp() == 0 ? 0 : byCpu.roundedUp() + load.warmingUp();
    return Math.min(rules.max(), Math.max(demand.roundedUp(), forCpu));
  }

  private void notePeak(int instances, Demand demand, Autoscale rules) {
    while (!peaks.isEmpty() && peaks.getLast().instances() <= instances) {
      peaks.removeLast();
    }
    peaks.addLast(new Peak(observedMillis, instances, demand));
    while (observedMillis - peaks.getFirst().atMillis() >= rules.idle().toMillis()) {
      peaks.removeFirst();
    }
  }

  /** Incomplete figures understate the load, so they are reason enough to rise. */
  private Optional<Step> rise(Autoscale rules, Demand demand, ServiceLoad load) {
    int limit = load.ready() + Math.max(load.ready(), LEAST_STEP_LIMIT);
    int higher = rules.clamp(Math.min(demand.roundedUp(), limit));
    return higher > count && demand.instances() > count * TOLERANCE
        ? Optional.of(new Step(higher, demand.figure()))
        : Optional.empty();
  }

  private Optional<Step> fall(Autoscale rules) {
    String idle = Durations.format(rules.idle());
    if (rules.min() == 0 && observedMillis - busyAtMillis >= rules.idle().toMillis()) {
      return Optional.of(new Step(0, "it was idle for " + idle));
    }
    Peak peak = peaks.getFirst();
    int lower = rules.clamp(Math.max(1, peak.instances()));
    return lower < count
        ? Optional.of(
            new Step(
                lower, "at its busiest in the last %s, %s".formatted(idle, peak.demand().figure())))
        : Optional.empty();
  }
}
