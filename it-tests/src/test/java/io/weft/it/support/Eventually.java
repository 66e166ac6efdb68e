package io.weft.it.support;

import static org.awaitility.Awaitility.await;

import java.io.UncheckedIOException;
import java.time.Duration;
import org.awaitility.core.ThrowingRunnable;

/** Waits for a condition, patiently enough for a busy machine. */
public final class Eventually {
  public static final Duration PATIENCE = Duration.ofSeconds(90);

  private Eventually() {}

  public static void holds(ThrowingRunnable assertion) {
    holds(PATIENCE, assertion);
  }

  /** Fails at once if the assertion does before the time is up. */
  public static void lasts(Duration time, Runnable assertion) {
    long end = System.nanoTime() + time.toNanos();
    await()
        .atMost(time.plus(PATIENCE))
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(250))
        .until(
            () -> {
              assertion.run();
              return System.nanoTime() > end;
            });
  }

  public static void holds(Duration patience, ThrowingRunnable assertion) {
    await()
        .atMost(patience)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(50))
        .ignoreException(UncheckedIOException.class)
        .untilAsserted(assertion);
  }
}
