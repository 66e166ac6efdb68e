package io.weft.engine.state;

import io.weft.protocol.schedule.Timetable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The stretches of time in which a schedule has dealt with all its due times. No time within them
 * is ever due again, whatever the clock does.
 *
 * <p>One stretch would do if clocks were never wrong. But a clock that jumps years ahead would then
 * silence the schedule for years. So the times that a long jump passes over stay outside, and are
 * due after all if the clock comes back to them.
 *
 * @param spans sorted, with a gap between each two
 */
public record HandledTimes(List<Span> spans) {
  /** A clock that steps back by less than this finds nothing left to do. */
  private static final Duration MARGIN = Duration.ofHours(1);

  private static final int MAX_SPANS = 8;

  /** Both ends are included. */
  public record Span(long fromMillis, long untilMillis) {}

  public static HandledTimes until(long millis) {
    return new HandledTimes(List.of(new Span(Long.MIN_VALUE, millis)));
  }

  /** The last span that has begun by this time. */
  public Span spanAt(long millis) {
    return spans.stream()
        .filter(span -> span.fromMillis() <= millis)
        .reduce((earlier, later) -> later)
        .orElseThrow();
  }

  /**
   * The oldest time that is owed when the clock shows {@code nowMillis}, or else the next to come.
   */
  public long firstOpen(Timetable times, long nowMillis) {
    long open = times.after(spanAt(nowMillis).untilMillis());
    for (Span later : spans) {
      if (open >= later.fromMillis() && open <= later.untilMillis()) {
        open = times.after(later.untilMillis());
      }
    }
    return open;
  }

  /** Adds the time that was next in turn. */
  public HandledTimes extendedTo(long millis) {
    return plus(new Span(spanAt(millis).untilMillis(), millis));
  }

  /** Adds a time, and passes over the open times before it. */
  public HandledTimes jumpedTo(long millis) {
    return plus(new Span(millis - MARGIN.toMillis(), millis));
  }

  private HandledTimes plus(Span added) {
    List<Span> merged = new ArrayList<>();
    Stream.concat(spans.stream(), Stream.of(added))
        .sorted(Comparator.comparingLong(Span::fromMillis))
        .forEach(
            span -> {
              merged.add(span);
              int last = merged.size() - 1;
              if (last > 0 && span.fromMillis() <= merged.get(last - 1).untilMillis()) {
                joinWithNext(merged, last - 1);
              }
            });
    if (merged.size() > MAX_SPANS) {
      joinWithNext(merged, beforeShortestGap(merged));
    }
    return new HandledTimes(List.copyOf(merged));
  }

  private static int beforeShortestGap(List<Span> spans) {
    return IntStream.range(0, spans.size() - 1)
        .boxed()
        .min(
            Comparator.comparingLong(
                index -> spans.get(index + 1).fromMillis() - spans.get(index).untilMillis()))
        .orElseThrow();
  }

  private static void joinWithNext(List<Span> spans, int index) {
    Span first = spans.get(index);
    Span second = spans.remove(index + 1);
    spans.set(
        index, new Span(first.fromMillis(), Math.max(first.untilMillis(), second.untilMillis())));
  }
}
