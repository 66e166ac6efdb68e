package io.weft.cli.client;

import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Terminal;
import io.weft.sdk.internal.ApiClient;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Pauses between the tries of a call that keeps failing, and decides when to give up. */
public final class Backoff {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  /**
   * The timeout until the cluster has first served this command, which has nothing under way yet.
   */
  private static final Duration FIRST_CALL_TIMEOUT = Duration.ofSeconds(15);

  /** A shorter outage, such as a takeover, is not worth a notice. */
  private static final Duration NOTICE_AFTER = Duration.ofSeconds(2);

  private static final long FIRST_PAUSE_MILLIS = 20;
  private static final long MAX_PAUSE_MILLIS = 200;

  private final Terminal terminal;
  private final ApiClient api;
  private long begunAtNanos;
  private boolean noticed;
  private int tries;

  public Backoff(Terminal terminal, ApiClient api) {
    this.terminal = terminal;
    this.api = api;
  }

  /**
   * Pauses before the next try. Returns false at once if the failures have outlasted the timeout.
   */
  boolean pause(Refusal cause) {
    if (tries++ == 0) {
      begunAtNanos = System.nanoTime();
      noticed = false;
    }
    Duration timeout = api.hasEverBeenServed() ? TIMEOUT : FIRST_CALL_TIMEOUT;
    Duration lasted = Duration.ofNanos(System.nanoTime() - begunAtNanos);
    if (lasted.compareTo(timeout) > 0) {
      return false;
    }
    if (!noticed && lasted.compareTo(NOTICE_AFTER) > 0) {
      noticed = true;
      terminal.notice("trying for up to " + Durations.format(timeout) + ": " + cause.getMessage());
    }
    LockSupport.parkNanos(
        TimeUnit.MILLISECONDS.toNanos(Math.min(MAX_PAUSE_MILLIS, tries * FIRST_PAUSE_MILLIS)));
    return true;
  }

  public void reset() {
    tries = 0;
  }
}
