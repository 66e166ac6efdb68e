package io.weft.cli.client;

import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Terminal;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Paces the tries of one call that keeps failing, and ends them. */
final class Outage {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final long PAUSE_MILLIS = 200;

  /** A single dropped connection is not worth a notice. */
  private static final int TRIES_BEFORE_NOTICE = 3;

  private final Terminal terminal;
  private long giveUpAtNanos;
  private int tries;

  Outage(Terminal terminal) {
    this.terminal = terminal;
  }

  /** Returns false, without a pause, once it has lasted too long. */
  boolean pause(Refusal cause) {
    if (tries++ == 0) {
      giveUpAtNanos = System.nanoTime() + PATIENCE.toNanos();
    }
    if (System.nanoTime() - giveUpAtNanos > 0) {
      return false;
    }
    if (tries == TRIES_BEFORE_NOTICE) {
      terminal.notice("trying for " + Durations.format(PATIENCE) + " more: " + cause.getMessage());
    }
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
    return true;
  }

  void end() {
    tries = 0;
  }
}
