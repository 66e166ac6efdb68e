package io.weft.engine.traffic;

import io.weft.protocol.traffic.Traffic;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A running total of traffic, and its part in about the last minute. It keeps what the total was
 * every ten seconds, so the window is from 50 to 60 seconds long.
 */
final class TrafficWindow {
  static final long MILLIS = 60_000;

  private static final long STEP_MILLIS = 10_000;

  /** The traffic of the last {@code millis}. */
  record Recent(Traffic traffic, long millis) {}

  private record Mark(long atMillis, Traffic total) {}

  private final Deque<Mark> marks = new ArrayDeque<>((int) (MILLIS / STEP_MILLIS));
  private Traffic total = Traffic.NONE;

  /** There was no traffic before {@code sinceMillis}. */
  TrafficWindow(long sinceMillis) {
    marks.add(new Mark(sinceMillis, total));
  }

  Traffic total() {
    return total;
  }

  void add(Traffic traffic) {
    total = total.plus(traffic);
  }

  void advance(long uptimeMillis) {
    if (uptimeMillis - marks.getLast().atMillis() >= STEP_MILLIS) {
      marks.add(new Mark(uptimeMillis, total));
    }
    // After a pause of this process there is no newer mark to start from but the one just made.
    while (marks.size() > 2 && uptimeMillis - marks.getFirst().atMillis() > MILLIS) {
      marks.removeFirst();
    }
  }

  /** {@code ageMillis} is for how long there could have been traffic. */
  Recent recent(long uptimeMillis, long ageMillis) {
    Mark start = marks.getFirst();
    long millis = uptimeMillis - start.atMillis();
    // The quiet time before the first traffic belongs to the window too.
    return new Recent(
        total.minus(start.total()),
        start.total().equals(Traffic.NONE)
            ? Math.max(millis, Math.min(MILLIS, ageMillis))
            : millis);
  }
}
