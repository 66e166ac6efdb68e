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
    await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(50))
        .ignoreException(UncheckedIOException.class)
        .untilAsserted(assertion);
  }
}
