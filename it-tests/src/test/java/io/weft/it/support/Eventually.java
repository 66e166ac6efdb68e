package io.weft.it.support;

import static org.awaitility.Awaitility.await;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.awaitility.core.ThrowingRunnable;

/** Waits for a condition, patiently enough for a busy machine. */
public final class Eventually {
  public static final Duration PATIENCE = Duration.ofSeconds(90);

  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long LONGEST_PAUSE_MILLIS = 250;

  private Eventually() {}

  public static void holds(ThrowingRunnable assertion) {
    holds(PATIENCE, assertion);
  }

  /** Returns the very reading that passed, since the next may not. */
  public static <T> T gives(Supplier<T> reading, Consumer<T> assertion) {
    AtomicReference<T> last = new AtomicReference<>();
    holds(
        () -> {
          last.set(reading.get());
          assertion.accept(last.get());
        });
    return last.get();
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
        .pollDelay(Duration.ofMillis(FIRST_PAUSE_MILLIS))
        .pollInterval(Eventually::pauseAfter)
        .ignoreException(UncheckedIOException.class)
        .untilAsserted(assertion);
  }

  /** Each look takes cpu from what is awaited, so a long wait looks less often. */
  private static Duration pauseAfter(int looks, Duration lastPause) {
    return Duration.ofMillis(Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS + 4L * looks));
  }
}
