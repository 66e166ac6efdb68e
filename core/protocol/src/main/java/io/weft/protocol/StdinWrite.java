package io.weft.protocol;

import io.weft.api.Refusal;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * A piece of a task's standard input. It names its place in the input, so it is safe to repeat.
 *
 * @param attempt the attempt of the task that the piece is for
 */
public record StdinWrite(int attempt, long offset, Blob data, Next next) {
  /** Half of the largest body that nginx takes by default. */
  public static final int MAX_BYTES = 512 << 10;

  /** What follows a piece. */
  public enum Next {
    MORE,
    /** The input is complete. */
    END,
    /** The client cannot give the rest, so the task must be stopped. */
    LOST;

    public static Next parse(String text) {
      return Stream.of(values())
          .filter(next -> next.toString().equals(text))
          .findFirst()
          .orElseThrow(() -> Refusal.invalid("'next' takes one of " + List.of(values())));
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The end of the write's URL, both at a ResourceManager and at a node. */
  public String path() {
    return "/stdin?attempt=" + attempt + "&offset=" + offset + "&next=" + next;
  }
}
