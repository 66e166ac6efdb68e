package io.weft.container.link;

import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Logs why one container's link has closed. A container reconnects at once, so a fault may repeat
 * quickly, and the log is limited to a few lines a minute.
 */
public final class LinkFaultLog implements Consumer<String> {
  private static final int LINES_PER_MINUTE = 5;

  private final Consumer<String> log;
  private long minuteBegunAtNanos = System.nanoTime();
  private int lines;

  public LinkFaultLog(Consumer<String> log) {
    this.log = log;
  }

  @Override
  public void accept(String reason) {
    if (System.nanoTime() - minuteBegunAtNanos > TimeUnit.MINUTES.toNanos(1)) {
      minuteBegunAtNanos = System.nanoTime();
      lines = 0;
    }
    if (lines++ < LINES_PER_MINUTE) {
      log.accept(reason);
    }
  }
}
