package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.ToLongFunction;

/**
 * Items in the order of their age, overall and for each user, with the bytes that they take. When a
 * store is full, it drops the oldest item of the user who has the most, so that one user cannot
 * push out everyone else's.
 */
final class UserShares<T> {
  private final class Share {
    final NavigableSet<T> items = new TreeSet<>(all.comparator());
    long bytes;
  }

  private final NavigableSet<T> all;
  private final Map<String, Share> byUser = new TreeMap<>();
  private final ToLongFunction<T> bytesOf;
  private long bytes;

  UserShares(Comparator<T> byAge, ToLongFunction<T> bytesOf) {
    this.all = new TreeSet<>(byAge);
    this.bytesOf = bytesOf;
  }

  /** Oldest first. */
  NavigableSet<T> all() {
    return Collections.unmodifiableNavigableSet(all);
  }

  long bytes() {
    return bytes;
  }

  Optional<T> oldestOf(String user) {
    return Optional.ofNullable(byUser.get(user)).map(share -> share.items.first());
  }

  /** Between users with equal bytes, the first name counts as the largest. */
  Optional<T> oldestOfLargestUser() {
    return byUser.values().stream()
        .max(Comparator.comparingLong(share -> share.bytes))
        .map(share -> share.items.first());
  }

  void add(String user, T item) {
    if (all.add(item)) {
      Share share = byUser.computeIfAbsent(user, first -> new Share());
      share.items.add(item);
      count(share, bytesOf.applyAsLong(item));
    }
  }

  void remove(String user, T item) {
    if (all.remove(item)) {
      Share share = requireNonNull(byUser.get(user));
      share.items.remove(item);
      count(share, -bytesOf.applyAsLong(item));
      if (share.items.isEmpty()) {
        byUser.remove(user);
      }
    }
  }

  private void count(Share share, long growth) {
    share.bytes += growth;
    bytes += growth;
  }
}
