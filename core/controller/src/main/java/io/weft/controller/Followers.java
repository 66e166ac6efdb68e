package io.weft.controller;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.engine.decision.ChangeFeed.Piece;
import io.weft.engine.decision.ChangeFeed.Position;
import io.weft.engine.query.Reports;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Loop;
import io.weft.protocol.document.IoErrors;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Sends updates to the followers of apps. Nothing is queued for a follower: its next piece is read
 * from the engine once it has taken the last. Each user's followers are served in rounds of a
 * bounded size, with a pause after a large round, so they cannot crowd out another user.
 */
final class Followers {
  private static final int PIECE_BYTES = 48 << 10;
  private static final int ROUND_BYTES = 256 << 10;
  private static final int PIECES_PER_ROUND = 25;

  /** Sending even an empty piece costs about as much as encoding this many bytes. */
  private static final int PIECE_OVERHEAD_BYTES = 4 << 10;

  private static final int BYTES_PER_MILLI_OF_PAUSE = 16 << 10;

  /**
   * The pause after a round also includes this many times the round's time on the engine's thread.
   */
  private static final int PAUSE_FACTOR = 4;

  private static final class Subscription {
    final String user;
    final AppId app;
    final Follower follower;
    Position position = Position.START;

    Subscription(String user, AppId app, Follower follower) {
      this.user = user;
      this.app = app;
      this.follower = follower;
    }
  }

  private static final class AppFollowers {
    final Set<Subscription> all = new LinkedHashSet<>();

    /** The subscriptions that are up to date, and wait for a change. */
    final Set<Subscription> idle = new LinkedHashSet<>();

    long changes;
  }

  private record Round(List<Optional<Piece>> pieces, long tookMillis) {}

  private final Map<AppId, AppFollowers> byApp = new LinkedHashMap<>();

  /**
   * The subscriptions whose next piece is due, by user. A user has an entry during a round and the
   * pause after it.
   */
  private final Map<String, Set<Subscription>> due = new HashMap<>();

  private final Loop loop;
  private final EngineLoop engine;

  Followers(Loop loop, EngineLoop engine) {
    this.loop = loop;
    this.engine = engine;
  }

  /** Any thread may run the result, which ends the subscription. */
  Future<Runnable> add(String user, Function<ClusterState, AppId> followed, Follower follower) {
    return engine
        .decide((current, now) -> current.follow(followed.apply(current.reports().state())))
        .map(
            app -> {
              Subscription added = new Subscription(user, app, follower);
              byApp.computeIfAbsent(app, first -> new AppFollowers()).all.add(added);
              enqueue(added);
              return () -> loop.execute(() -> remove(added));
            });
  }

  void wake(AppId app) {
    AppFollowers ofApp = byApp.get(app);
    if (ofApp != null) {
      ofApp.changes++;
      List<Subscription> woken = List.copyOf(ofApp.idle);
      ofApp.idle.clear();
      woken.forEach(this::enqueue);
    }
  }

  void dropAll(Refusal reason) {
    byApp.values().stream()
        .flatMap(ofApp -> ofApp.all.stream())
        .toList()
        .forEach(each -> drop(each, reason));
  }

  private void enqueue(Subscription subscription) {
    String user = subscription.user;
    if (!due.containsKey(user)) {
      loop.execute(() -> serve(user));
    }
    due.computeIfAbsent(user, first -> new LinkedHashSet<>()).add(subscription);
  }

  private void serve(String user) {
    Set<Subscription> waiting = requireNonNull(due.get(user));
    List<Subscription> served = waiting.stream().limit(PIECES_PER_ROUND).toList();
    if (served.isEmpty()) {
      due.remove(user);
      return;
    }
    served.forEach(waiting::remove);
    engine
        .decide(EngineCall.reading(reports -> read(reports, served)))
        .onComplete(
            round -> {
              for (int index = 0; index < served.size(); index++) {
                deliver(served.get(index), round.pieces().get(index));
              }
              serveAfter(user, pauseMillis(round));
            },
            cause -> {
              served.forEach(each -> drop(each, IoErrors.asRefusal(cause)));
              serveAfter(user, 0);
            });
  }

  private Round read(Reports reports, List<Subscription> served) {
    long startMillis = loop.uptimeMillis();
    int maxBytes = Math.min(PIECE_BYTES, ROUND_BYTES / served.size());
    List<Optional<Piece>> pieces =
        served.stream().map(each -> reports.updates(each.app, each.position, maxBytes)).toList();
    return new Round(pieces, loop.uptimeMillis() - startMillis);
  }

  private static long pauseMillis(Round round) {
    int bytes =
        round.pieces().stream()
            .flatMap(Optional::stream)
            .mapToInt(piece -> PIECE_OVERHEAD_BYTES + piece.bytes())
            .sum();
    return bytes / BYTES_PER_MILLI_OF_PAUSE + PAUSE_FACTOR * round.tookMillis();
  }

  private void serveAfter(String user, long millis) {
    if (millis == 0) {
      loop.execute(() -> serve(user));
    } else {
      loop.after(millis, () -> serve(user));
    }
  }

  private void deliver(Subscription subscription, Optional<Piece> found) {
    AppFollowers ofApp = byApp.get(subscription.app);
    if (ofApp == null || !ofApp.all.contains(subscription)) {
      return;
    }
    if (found.isEmpty()) {
      drop(subscription, Refusal.notFound(subscription.app + " has ended, and is forgotten"));
      return;
    }
    Piece piece = found.get();
    if (piece.update().last()) {
      remove(subscription);
    }
    subscription.position = piece.next();
    // Commits keep their order, so the piece holds every change that has woken the followers so
    // far.
    long seen = ofApp.changes;
    boolean more = piece.more();
    subscription.follower.update(
        piece.update(),
        () -> loop.execute(() -> sent(subscription, ofApp, more || ofApp.changes != seen)));
  }

  private void sent(Subscription subscription, AppFollowers ofApp, boolean behind) {
    if (!ofApp.all.contains(subscription)) {
      return;
    }
    if (behind) {
      enqueue(subscription);
    } else {
      ofApp.idle.add(subscription);
    }
  }

  private void drop(Subscription subscription, Refusal reason) {
    if (remove(subscription)) {
      subscription.follower.lost(reason);
    }
  }

  /** Returns false if the subscription had ended already. */
  private boolean remove(Subscription subscription) {
    AppFollowers ofApp = byApp.get(subscription.app);
    if (ofApp == null || !ofApp.all.remove(subscription)) {
      return false;
    }
    ofApp.idle.remove(subscription);
    if (ofApp.all.isEmpty()) {
      byApp.remove(subscription.app);
    }
    Optional.ofNullable(due.get(subscription.user)).ifPresent(queue -> queue.remove(subscription));
    engine.unfollow(subscription.app);
    return true;
  }
}
