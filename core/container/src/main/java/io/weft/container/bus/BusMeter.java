package io.weft.container.bus;

import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.LatencyRecorder;
import io.weft.protocol.traffic.Traffic;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Counts what a verticle's consumers receive. Any thread may call. The meter holds no reference to
 * a request, so its size does not depend on the traffic.
 *
 * <p>Vert.x tells nobody when the handler of a request throws. Such a request is never answered, so
 * it counts as an error once its time is up, which is also when its sender learns of the failure.
 */
final class BusMeter {
  /** The requests that have arrived between two reports. */
  private static final class Cohort {
    long endedAtNanos;
    int open;
  }

  /** Stands for one open request. */
  static final class Request {
    private final long arrivedAtNanos;
    private @Nullable Cohort cohort;

    private Request(long arrivedAtNanos, Cohort cohort) {
      this.arrivedAtNanos = arrivedAtNanos;
      this.cohort = cohort;
    }
  }

  private final LongAdder messages = new LongAdder();
  private final LongAdder errors = new LongAdder();
  private final long timeoutNanos;

  // The meter's lock guards the fields below.
  private final Deque<Cohort> earlier = new ArrayDeque<>();
  private final LatencyRecorder answers = new LatencyRecorder();
  private Cohort current = new Cohort();
  private int open;
  private long openNanos;
  private long changedAtNanos;
  private long reportedAtNanos;

  /** A request that has no answer after {@code timeoutMillis} is given up. */
  BusMeter(long timeoutMillis, long nowNanos) {
    this.timeoutNanos = TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
    this.reportedAtNanos = nowNanos;
  }

  /** Counts a message that needs no answer. */
  void onMessage() {
    messages.increment();
  }

  void onError() {
    errors.increment();
  }

  /** A request is counted when it ends, so that it is in the same report as its error. */
  synchronized Request onRequest(long nowNanos) {
    current.open++;
    changeOpen(1, nowNanos);
    return new Request(nowNanos, current);
  }

  /** A second answer does not count, nor does the answer to a request that was given up. */
  synchronized void onAnswer(Request request, long nowNanos) {
    Cohort cohort = request.cohort;
    request.cohort = null;
    if (cohort != null && cohort.open > 0) {
      cohort.open--;
      messages.increment();
      changeOpen(-1, nowNanos);
      answers.record(nowNanos - request.arrivedAtNanos);
    }
  }

  /** Returns the traffic since the last call, if there was any. */
  synchronized Optional<BusTraffic> report(long nowNanos) {
    changeOpen(0, nowNanos);
    beginCohort(nowNanos);
    long periodMillis = TimeUnit.NANOSECONDS.toMillis(nowNanos - reportedAtNanos);
    long openMillis = Math.max(0, TimeUnit.NANOSECONDS.toMillis(openNanos));
    reportedAtNanos = nowNanos;
    openNanos -= TimeUnit.MILLISECONDS.toNanos(openMillis);
    Traffic traffic =
        new Traffic(messages.sumThenReset(), errors.sumThenReset(), 0, openMillis, answers.take());
    return traffic.equals(Traffic.NONE) && open == 0
        ? Optional.empty()
        : Optional.of(new BusTraffic(periodMillis, traffic));
  }

  /** Threads may bring their times out of order. The sum comes out right all the same. */
  private void changeOpen(int change, long nowNanos) {
    openNanos += open * (nowNanos - changedAtNanos);
    changedAtNanos = nowNanos;
    open += change;
  }

  private void beginCohort(long nowNanos) {
    current.endedAtNanos = nowNanos;
    earlier.add(current);
    current = new Cohort();
    earlier.removeIf(cohort -> cohort.open == 0);
    while (!earlier.isEmpty() && nowNanos - earlier.element().endedAtNanos >= timeoutNanos) {
      Cohort unanswered = earlier.remove();
      messages.add(unanswered.open);
      errors.add(unanswered.open);
      open -= unanswered.open;
      unanswered.open = 0;
    }
  }
}
