package io.weft.engine.alerts;

import static java.util.Objects.requireNonNull;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.AlertState;
import io.weft.engine.state.Delivery;
import io.weft.engine.state.Entry;
import io.weft.protocol.Footprint;
import io.weft.protocol.alerts.Alert;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the outbox within its bounds, and decides when each alert is tried and when it is given up.
 * Tries are not journaled, so a new engine tries everything again at once.
 */
final class Deliveries {
  static final Duration GIVE_UP_AFTER = Duration.ofDays(1);
  static final long BYTES_PER_OWNER = Sizes.MIB;
  static final int TRIES_AT_ONCE_PER_OWNER = 4;

  /** An app may fail because its owner's share is full, and the owner must still hear of that. */
  private static final long BYTES_BEYOND_SHARE = 16 << 10;

  /** After this long, the order or its answer has been lost with a session. */
  private static final long ANSWER_TIMEOUT_MILLIS = 2 * Post.TIMEOUT.toMillis();

  /** {@code node} is null if the ResourceManager itself makes the try. */
  private record Try(
      Delivery delivery, Receiver receiver, @Nullable String node, long sinceMillis) {}

  /** By owner, and then by URL. */
  private final Map<String, Map<String, Receiver>> receivers = new LinkedHashMap<>();

  /** By the alert's id. */
  private final Map<String, Try> running = new LinkedHashMap<>();

  private final Ledger ledger;
  private final AlertState state;
  private long clockMillis;

  Deliveries(Ledger ledger) {
    this.ledger = ledger;
    this.state = ledger.state().alerts();
    state.outbox().forEach(delivery -> receiverOf(delivery).add(delivery));
  }

  /** If the owner's outbox is full, the receiver with the most alerts loses its next ones. */
  void queue(Delivery delivery, long nowMillis) {
    while (!hasRoom(delivery.owner(), Footprint.of(delivery))) {
      Receiver fullest =
          Collections.max(receiversOf(delivery.owner()), Comparator.comparingInt(Receiver::size));
      giveUp(fullest.next(), "too many alerts were waiting", nowMillis);
    }
    ledger.record(new Entry.AlertQueued(delivery));
    receiverOf(delivery).add(delivery);
  }

  /** Lets time pass, and ends the tries whose answers will not come. */
  void tick(long elapsedMillis, Predicate<String> isInTouch, long nowMillis) {
    clockMillis += elapsedMillis;
    for (Try each : List.copyOf(running.values())) {
      String node = each.node();
      if (node != null && !isInTouch.test(node)) {
        end(each);
      } else if (clockMillis - each.sinceMillis() > ANSWER_TIMEOUT_MILLIS) {
        onResult(
            each.delivery().id(),
            node,
            PostResult.temporary("the try's result was lost"),
            nowMillis);
      }
    }
    receivers
        .values()
        .forEach(own -> own.values().removeIf(each -> each.size() == 0 && !each.isBusy()));
    receivers.values().removeIf(Map::isEmpty);
  }

  /** The users who have alerts waiting. */
  List<String> users() {
    return receivers.keySet().stream().filter(owner -> !owner.equals(Delivery.OPERATORS)).toList();
  }

  /** The owner's receivers that may be tried now. Those that have waited the longest go first. */
  List<Receiver> due(String owner) {
    Collection<Receiver> own = receiversOf(owner);
    return own.stream()
        .filter(each -> !each.isBusy() && each.size() > 0 && each.dueMillis() <= clockMillis)
        .sorted(Comparator.comparingLong(Receiver::dueMillis))
        .limit(TRIES_AT_ONCE_PER_OWNER - own.stream().filter(Receiver::isBusy).count())
        .toList();
  }

  Post begin(Receiver receiver, @Nullable String node) {
    Delivery delivery = receiver.next();
    receiver.onTryBegun(node);
    running.put(delivery.id(), new Try(delivery, receiver, node, clockMillis));
    return new Post(
        delivery.id(),
        delivery.url(),
        delivery.alert().body(),
        node == null ? null : delivery.owner());
  }

  /** Makes a receiver wait for a moment, without counting a failure. */
  void postpone(Receiver receiver) {
    receiver.postpone(clockMillis);
  }

  /**
   * Takes the result of a try, and returns the owner who may now begin another. A success counts
   * even if its try was given up for lost, or was an earlier epoch's.
   */
  Optional<String> onResult(String id, @Nullable String node, PostResult result, long nowMillis) {
    Optional<Try> ended =
        Optional.ofNullable(running.get(id)).filter(each -> Objects.equals(each.node(), node));
    ended.ifPresent(this::end);
    Delivery delivery = state.findDelivery(id).orElse(null);
    if (delivery != null && result.failure() == null) {
      receiverOf(delivery).onAnswered();
      remove(delivery);
    } else if (delivery != null && ended.isPresent()) {
      fail(receiverOf(delivery), delivery, result, nowMillis);
    }
    return ended.map(each -> each.delivery().owner());
  }

  void fail(Receiver receiver, Delivery delivery, PostResult result, long nowMillis) {
    String failure = requireNonNull(result.failure());
    Duration retryAfter = result.retryAfter();
    if (retryAfter == null) {
      receiver.onAnswered();
      giveUp(delivery, failure, nowMillis);
      return;
    }
    if (!receiver.isFailing()) {
      String what = "will try again to post %s: %s".formatted(describe(delivery), failure);
      ledger.events().recordAbout(delivery.alert(), "alert-delayed", what, nowMillis);
    }
    receiver.onFailed(delivery, retryAfter, clockMillis);
    receiver.waiting().stream()
        .filter(each -> nowMillis - each.alert().atMillis() >= GIVE_UP_AFTER.toMillis())
        .forEach(
            each ->
                giveUp(
                    each, "after " + Durations.format(GIVE_UP_AFTER) + ", " + failure, nowMillis));
  }

  /** Records that a webhook will not get an alert. */
  void recordUndelivered(Alert alert, int webhook, String cause, long nowMillis) {
    String what = "gave up posting %s: %s".formatted(describe(alert, webhook), cause);
    ledger.events().recordAbout(alert, "alert-dropped", what, nowMillis);
  }

  private boolean hasRoom(String owner, long bytes) {
    long held = state.bytesOf(owner);
    return held == 0
        || held + bytes <= BYTES_BEYOND_SHARE
        || (held + bytes <= BYTES_PER_OWNER
            && (owner.equals(Delivery.OPERATORS) || ledger.quota().hasRoom(owner, bytes)));
  }

  private void end(Try ended) {
    running.remove(ended.delivery().id());
    ended.receiver().onTryEnded(clockMillis);
  }

  private void giveUp(Delivery delivery, String cause, long nowMillis) {
    remove(delivery);
    recordUndelivered(delivery.alert(), delivery.webhook(), cause, nowMillis);
  }

  private void remove(Delivery delivery) {
    ledger.record(new Entry.AlertRemoved(delivery.id()));
    receiverOf(delivery).remove(delivery);
  }

  private Collection<Receiver> receiversOf(String owner) {
    return receivers.getOrDefault(owner, Map.of()).values();
  }

  private Receiver receiverOf(Delivery delivery) {
    return receivers
        .computeIfAbsent(delivery.owner(), first -> new LinkedHashMap<>())
        .computeIfAbsent(delivery.url(), first -> new Receiver(clockMillis));
  }

  private static String describe(Delivery delivery) {
    return describe(delivery.alert(), delivery.webhook());
  }

  /** Every user reads the events, so they name not even the webhook's host. */
  private static String describe(Alert alert, int webhook) {
    return "'" + alert.event() + "' to its webhook " + webhook;
  }
}
