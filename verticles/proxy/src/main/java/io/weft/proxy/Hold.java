package io.weft.proxy;

import java.time.Duration;

/** One request's or connection's wait for an instance. It lasts until one has been connected to. */
final class Hold {
  private final long since = System.nanoTime();
  private final Upstream upstream;
  private final Duration limit;
  private final int bytes;
  private final Runnable retry;
  private HoldQueue queue;

  /** Joins the service's queue. {@code retry} runs after each update of the table. */
  Hold(Upstream upstream, Duration limit, int bytes, Runnable retry) {
    this.upstream = upstream;
    this.limit = limit;
    this.bytes = bytes;
    this.retry = retry;
    this.queue = upstream.queue();
    queue.add(this);
  }

  int bytes() {
    return bytes;
  }

  Duration limit() {
    return limit;
  }

  boolean hasExpired(long now) {
    return now - since > limit.toNanos();
  }

  void end() {
    queue.remove(this);
  }

  void onUpdate() {
    if (!queue.equals(upstream.queue())) {
      // The route leads to another service now, which has to be woken in its turn.
      queue.remove(this);
      queue = upstream.queue();
      queue.add(this);
    }
    retry.run();
  }
}
