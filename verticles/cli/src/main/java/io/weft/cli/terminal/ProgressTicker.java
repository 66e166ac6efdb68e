package io.weft.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/** Draws a progress line ten times a second, while the command is in its terminal's foreground. */
final class ProgressTicker {
  private static final int DEFAULT_COLUMNS = 80;

  /** The places of two process groups in {@code /proc/self/stat}, counted after the name. */
  private static final int OWN_GROUP = 2;

  private static final int FOREGROUND_GROUP = 5;

  private ProgressTicker() {}

  static void start(ProgressLine line) {
    Thread ticker = new Thread(() -> run(line), "weft-progress");
    ticker.setDaemon(true);
    ticker.start();
  }

  private static void run(ProgressLine line) {
    int columns = 0;
    while (true) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(ProgressLine.TICK_MILLIS));
      if (line.isDue() && !isInBackground()) {
        columns = columns == 0 ? measureColumns() : columns;
        line.tick(columns);
      }
    }
  }

  /** A shell's background job would draw over the prompt. */
  private static boolean isInBackground() {
    try {
      String stat = Files.readString(Path.of("/proc/self/stat"));
      String[] fields = StringUtils.split(StringUtils.substringAfterLast(stat, ')'));
      return Long.parseLong(fields[FOREGROUND_GROUP]) > 0
          && !fields[FOREGROUND_GROUP].equals(fields[OWN_GROUP]);
    } catch (IOException notLinux) {
      return false;
    }
  }

  private static int measureColumns() {
    try {
      Process stty =
          new ProcessBuilder("sh", "-c", "exec stty size <&2 2>/dev/null")
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      String size = new String(stty.getInputStream().readAllBytes(), UTF_8).strip();
      int columns = NumberUtils.toInt(StringUtils.substringAfter(size, ' '));
      return columns > 0 ? columns : DEFAULT_COLUMNS;
    } catch (IOException e) {
      return DEFAULT_COLUMNS;
    }
  }
}
