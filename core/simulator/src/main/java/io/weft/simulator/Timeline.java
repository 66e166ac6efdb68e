package io.weft.simulator;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A run's virtual clock and queue of events. It is also the only source of randomness, and keeps
 * the story of what happened.
 */
final class Timeline {
  private record Event(long atMillis, long order, Runnable action) {}

  private final PriorityQueue<Event> events =
      new PriorityQueue<>(
          Comparator.comparingLong(Event::atMillis).thenComparingLong(Event::order));
  private final List<String> story = new ArrayList<>();
  private final Random random;
  private long nowMillis;
  private long scheduled;
  private @Nullable String violation;

  Timeline(long seed) {
    // Neighbouring seeds would begin with nearly the same number.
    this.random = new Random(new SplittableRandom(seed).nextLong());
  }

  long nowMillis() {
    return nowMillis;
  }

  Random random() {
    return random;
  }

  boolean chance(double probability) {
    return probability > 0 && random.nextDouble() < probability;
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void after(long millis, Runnable action) {
    events.add(new Event(nowMillis + millis, scheduled++, action));
  }

  void log(String what) {
    story.add(String.format(Locale.ROOT, "%8.3f %s", nowMillis / 1000.0, what));
  }

  /**
   * Records a violation, which ends the run. It does not throw, since the code under test might
   * catch the exception.
   */
  void violate(String promise) {
    if (violation == null) {
      violation = promise;
      log("BROKEN: " + promise);
    }
  }

  void check(boolean condition, Supplier<String> promise) {
    if (!condition) {
      violate(promise.get());
    }
  }

  boolean isBroken() {
    return violation != null;
  }

  void runFor(long millis) {
    long untilMillis = nowMillis + millis;
    while (violation == null && !events.isEmpty() && events.peek().atMillis() <= untilMillis) {
      Event event = events.remove();
      nowMillis = event.atMillis();
      event.action().run();
    }
    nowMillis = untilMillis;
  }

  Simulation.Result result() {
    return new Simulation.Result(violation, List.copyOf(story));
  }
}
