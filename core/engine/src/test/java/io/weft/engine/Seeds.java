package io.weft.engine;

import java.util.stream.LongStream;

/** The seeds of a property test. {@code -Dseed=N} replays one, and {@code -Dseeds=N} runs more. */
public final class Seeds {
  private Seeds() {}

  public static LongStream of(Class<?> test, long usually) {
    Long chosen = Long.getLong("seed");
    long count = Long.getLong("seeds", usually);
    System.out.println(
        test.getSimpleName() + " -Dseed=" + (chosen == null ? "0.." + (count - 1) : chosen));
    return chosen == null ? LongStream.range(0, count) : LongStream.of(chosen);
  }
}
