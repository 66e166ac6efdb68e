package io.weft.nm.images;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The pause between two tries to get what a container needs. */
public final class Backoff {
  private static final long POLL_NANOS = Duration.ofMillis(20).toNanos();

  private Backoff() {}

  /** Blocks for that long, unless {@code requireWanted} throws first. */
  public static void await(Duration pause, Runnable requireWanted) throws InterruptedIOException {
    long endNanos = System.nanoTime() + pause.toNanos();
    while (System.nanoTime() - endNanos < 0) {
      requireWanted.run();
      LockSupport.parkNanos(POLL_NANOS);
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("the node is stopping");
      }
    }
  }
}
