package io.weft.sdk.internal;

import io.vertx.core.Vertx;
import io.vertx.core.internal.VertxInternal;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Lets a JVM with Vert.x exit without delay. An exiting JVM waits 300 ms for any thread that is in
 * native code, as an idle event loop always is. Closing Vert.x would prevent the wait too, but
 * takes time and runs users' handlers.
 */
public final class QuickExit {
  private static final long PARK_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

  private QuickExit() {}

  /** Parks the event loops in Java code. Call this just before {@link System#exit}. */
  public static void prepare(Vertx vertx) {
    VertxInternal internals = (VertxInternal) vertx;
    try {
      Stream.of(internals.nettyEventLoopGroup(), internals.acceptorEventLoopGroup())
          .forEach(group -> group.forEach(loop -> loop.execute(QuickExit::park)));
    } catch (RejectedExecutionException closedAlready) {
      // Then there is no thread to wait for.
    }
  }

  private static void park() {
    LockSupport.parkNanos(PARK_NANOS);
  }
}
