package io.weft.proxy;

import io.weft.protocol.traffic.LatencyRecorder;
import io.weft.protocol.traffic.Traffic;
import java.util.concurrent.TimeUnit;

/** Counts the traffic of one version of a service, and allocates nothing to do so. */
final class Meter {
  private static final long NANOS_PER_MILLI = TimeUnit.MILLISECONDS.toNanos(1);

  private final LatencyRecorder answers = new LatencyRecorder();
  private final Runnable onNews;
  private long requests;
  private long errors;
  private long connections;
  private int open;
  private long openNanos;
  private long changedAt;
  private boolean used;
  private boolean known;

  /** {@code onNews} runs when there is traffic of which the ResourceManager does not know. */
  Meter(Runnable onNews) {
    this.onNews = onNews;
  }

  /** A request or a connection is open from now on. */
  void begin(long now) {
    integrate(now);
    open++;
    use();
  }

  void end(long now) {
    integrate(now);
    open--;
  }

  void countRequest(boolean failed) {
    requests++;
    errors += failed ? 1 : 0;
    use();
  }

  void countConnection() {
    connections++;
  }

  void countAnswer(long nanos) {
    answers.record(nanos);
  }

  int open() {
    return open;
  }

  /** Whether anything has been open or counted since {@link #take}. */
  boolean isUsed() {
    return used;
  }

  /** Says whether the ResourceManager knows enough, so that further traffic is no news. */
  void setKnown(boolean known) {
    this.known = known;
  }

  /** Returns the traffic since the last call. */
  Traffic take(long now) {
    integrate(now);
    Traffic taken =
        new Traffic(requests, errors, connections, openNanos / NANOS_PER_MILLI, answers.take());
    requests = 0;
    errors = 0;
    connections = 0;
    openNanos %= NANOS_PER_MILLI;
    used = open > 0;
    return taken;
  }

  private void integrate(long now) {
    openNanos += open * (now - changedAt);
    changedAt = now;
  }

  private void use() {
    used = true;
    if (!known) {
      known = true;
      onNews.run();
    }
  }
}
