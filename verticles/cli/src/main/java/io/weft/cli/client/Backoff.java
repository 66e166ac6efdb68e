package io.weft.cli.client;

import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Terminal;
import io.weft.sdk.internal.ApiClient;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Paces the tries of one call that keeps failing, and ends them. */
public final class Backoff {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** For a command that has nothing under way yet. */
  private static final Duration FIRST_PATIENCE = Duration.ofSeconds(15);

  /** A takeover is not worth a notice. */
  private static final Duration BEFORE_NOTICE = Duration.ofSeconds(2);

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

  /** Returns false, without a pause, once it has lasted too long. */
  boolean pause(Refusal cause) {
    if (tries++ == 0) {
      begunAtNanos = System.nanoTime();
      noticed = false;
    }
    Duration patience = api.hasEverBeenServed() ? PATIENCE : FIRST_PATIENCE;
    Duration lasted = Duration.ofNanos(System.nanoTime() - begunAtNanos);
    if (lasted.compareTo(patience) > 0) {
      return false;
    }
    if (!noticed && lasted.compareTo(BEFORE_NOTICE) > 0) {
      noticed = true;
      terminal.notice("trying for up to " + Durations.format(patience) + ": " + cause.getMessage());
    }
    LockSupport.parkNanos(
        TimeUnit.MILLISECONDS.toNanos(Math.min(MAX_PAUSE_MILLIS, tries * FIRST_PAUSE_MILLIS)));
    return true;
  }

  public void end() {
    tries = 0;
  }
}
