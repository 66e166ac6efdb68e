package io.weft.cli.terminal;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The one line on a terminal that says what a command is busy with. Work only sets the text, and
 * {@link #tick} draws it. So a quick command shows nothing, and a step that blocks still shows.
 */
final class ProgressLine {
  static final long TICK_MILLIS = 100;

  private static final long DELAY_MILLIS = 500;

  /** A shorter pause between two steps, or between two pieces of output, is not counted as one. */
  private static final long PAUSE_MILLIS = 200;

  private static final String ERASE = "\r\033[K";

  /**
   * A line that wraps cannot be erased. The text is cut to fit, but wide characters or a window
   * that has shrunk could still wrap it, so wrapping is off while it is written.
   */
  private static final String WRAP_OFF = "\033[?7l";

  private static final String WRAP_ON = "\033[?7h";

  private final Consumer<String> screen;
  private final LongSupplier clockMillis;
  private @Nullable Supplier<String> text;
  private String bar = "";
  private String shown = "";
  private long dueAtMillis;
  private long clearedAtMillis = Long.MIN_VALUE;
  private boolean hidden;
  private boolean closed;

  ProgressLine(Consumer<String> screen, LongSupplier clockMillis) {
    this.screen = screen;
    this.clockMillis = clockMillis;
  }

  /** The {@code bar} comes before the text, if there is room for both. */
  synchronized void set(String bar, Supplier<String> text) {
    long now = clockMillis.getAsLong();
    if (this.text == null && now > clearedAtMillis + PAUSE_MILLIS) {
      dueAtMillis = now + DELAY_MILLIS;
    }
    this.bar = bar;
    this.text = text;
  }

  synchronized void clear() {
    if (text != null) {
      text = null;
      clearedAtMillis = clockMillis.getAsLong();
    }
    erase();
  }

  /** Makes way for other output, until {@link #reveal}. */
  synchronized void hide() {
    hidden = true;
    erase();
  }

  synchronized void reveal() {
    hidden = false;
    dueAtMillis = Math.max(dueAtMillis, clockMillis.getAsLong() + PAUSE_MILLIS);
  }

  /** Erases the line for good. */
  synchronized void close() {
    closed = true;
    erase();
  }

  synchronized boolean isDue() {
    return text != null && !hidden && !closed && clockMillis.getAsLong() >= dueAtMillis;
  }

  synchronized void tick(int columns) {
    if (!isDue()) {
      return;
    }
    String words = Terminal.printable(requireNonNull(text).get());
    int room = Math.max(columns - 1, 1);
    String line = bar.length() + words.length() <= room ? bar + words : shorten(words, room);
    if (!line.equals(shown)) {
      screen.accept(ERASE + WRAP_OFF + line + WRAP_ON);
      shown = line;
    }
  }

  private static String shorten(String words, int room) {
    return room < 4 ? StringUtils.left(words, room) : StringUtils.abbreviate(words, room);
  }

  private void erase() {
    if (!shown.isEmpty()) {
      shown = "";
      screen.accept(ERASE);
    }
  }
}
