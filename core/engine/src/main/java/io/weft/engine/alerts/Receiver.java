package io.weft.engine.alerts;

import static java.util.Objects.requireNonNullElse;

import io.weft.engine.state.Delivery;
import io.weft.protocol.alerts.Alert;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One owner's alerts for one URL. They are tried one at a time, and all of them wait after a
 * failure, so a receiver that is down gets no more tries for having more alerts.
 */
final class Receiver {
  private static final long FIRST_PAUSE_MILLIS = 1000;
  private static final long LONGEST_PAUSE_MILLIS = 60_000;
  private static final Duration LONGEST_RETRY_AFTER = Duration.ofMinutes(10);

  private final Deque<Delivery> queue = new ArrayDeque<>();
  private int failures;
  private long dueMillis;
  private @Nullable String lastNode;
  private boolean busy;

  Receiver(long clockMillis) {
    this.dueMillis = clockMillis;
  }

  /** Returns a copy, in the order of the tries. */
  List<Delivery> waiting() {
    return List.copyOf(queue);
  }

  int size() {
    return queue.size();
  }

  Delivery next() {
    return queue.element();
  }

  void add(Delivery delivery) {
    queue.add(delivery);
  }

  void remove(Delivery delivery) {
    queue.removeIf(each -> each.id().equals(delivery.id()));
  }

  boolean isBusy() {
    return busy;
  }

  long dueMillis() {
    return dueMillis;
  }

  @Nullable String lastNode() {
    return lastNode;
  }

  /** Whether the last try failed in a way that may pass. */
  boolean isFailing() {
    return failures > 0;
  }

  void onTryBegun(@Nullable String node) {
    busy = true;
    lastNode = node;
  }

  void onTryEnded(long clockMillis) {
    busy = false;
    dueMillis = clockMillis;
  }

  void onAnswered() {
    failures = 0;
  }

  void postpone(long clockMillis) {
    dueMillis = clockMillis + FIRST_PAUSE_MILLIS;
  }

  /**
   * Pauses, and lets other apps' alerts go first, in case the receiver chokes on just this one. The
   * alerts of one app keep their order, as do the cluster's of one event.
   */
  void onFailed(Delivery failed, Duration retryAfter, long clockMillis) {
    long backoffMillis =
        Math.min(FIRST_PAUSE_MILLIS << Math.min(failures++, 16), LONGEST_PAUSE_MILLIS);
    long askedMillis = Math.min(retryAfter.toMillis(), LONGEST_RETRY_AFTER.toMillis());
    dueMillis = clockMillis + Math.max(backoffMillis, askedMillis);
    Predicate<Delivery> isAlike = each -> topicOf(each).equals(topicOf(failed));
    List<Delivery> alike = queue.stream().filter(isAlike).toList();
    queue.removeIf(isAlike);
    queue.addAll(alike);
  }

  private static Object topicOf(Delivery delivery) {
    Alert alert = delivery.alert();
    return requireNonNullElse(alert.app(), requireNonNullElse(alert.resolves(), alert.event()));
  }
}
