package io.weft.engine;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.engine.PlacementIndex.Match;
import io.weft.engine.PlacementIndex.Room;
import io.weft.engine.PlacementIndex.Shape;
import io.weft.engine.PlacementIndex.Want;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Entry.ContainerGranted;
import io.weft.engine.state.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Grants containers in the order of the plugin's ranks. A request that fits nowhere lets smaller
 * ones pass.
 */
final class Placer {
  private final PlacementIndex index = new PlacementIndex();
  private final Ledger ledger;
  private final ClusterState state;
  private final Liveness liveness;
  private final Lifecycle lifecycle;
  private final SchedulingPolicy policy;
  private final double masterShare;
  private final long epoch;

  Placer(
      Ledger ledger, Liveness liveness, Lifecycle lifecycle, SchedulingPolicy policy, long epoch) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.liveness = liveness;
    this.lifecycle = lifecycle;
    this.policy = policy;
    this.masterShare = policy.masterShare();
    this.epoch = epoch;
  }

  /** Returns whether it stopped only because it reached {@code maxGrants}. */
  boolean place(int maxGrants, long nowMillis) {
    for (int granted = 0; granted < maxGrants; granted++) {
      refreshIndex(nowMillis);
      Optional<Match> match = index.next(this::leavesRoomForWorkers);
      if (match.isEmpty()) {
        return false;
      }
      Want want = match.get().want();
      ContainerId id = state.nextContainerId(epoch);
      Entry grant =
          new ContainerGranted(want.app(), want.askKey(), id, nodeFor(match.get()), nowMillis);
      lifecycle.orderStart(lifecycle.change(grant, want.app(), id));
    }
    return true;
  }

  private String nodeFor(Match match) {
    App app = state.app(match.want().app());
    return Optional.ofNullable(match.want().askKey())
        .flatMap(app.asks()::find)
        .filter(open -> open.ask().launch().serving() != null)
        .map(
            open ->
                Spread.choose(state, app, open.nextTask(), match.rooms().stream().map(Room::node)))
        .orElse(match.rooms().first().node());
  }

  private boolean leavesRoomForWorkers(Shape shape) {
    Resources held = state.heldByMasters();
    return !shape.master()
        || shape.size().equals(Resources.NONE)
        || held.equals(Resources.NONE)
        || held.plus(shape.size()).shareOf(index.capacity()) <= masterShare;
  }

  private void refreshIndex(long nowMillis) {
    for (String id = ledger.nextNodeToIndex(); id != null; id = ledger.nextNodeToIndex()) {
      index.offer(
          id, state.findNode(id).filter(liveness::takesWork).map(Placer::room).orElse(null));
    }
    for (AppId id = ledger.nextAppToRank(); id != null; id = ledger.nextAppToRank()) {
      index.want(id, state.findApp(id).map(app -> wants(app, nowMillis)).orElse(List.of()));
    }
  }

  private static Room room(Node node) {
    Resources capacity = node.profile().capacity();
    return new Room(
        node.id(),
        capacity,
        node.free(),
        node.allocated().shareOf(capacity),
        node.containers().size());
  }

  private List<Want> wants(App app, long nowMillis) {
    boolean needsMaster = app.containers().master().isEmpty();
    if (app.hasEnded() || (!needsMaster && app.asks().waiting() == 0)) {
      return List.of();
    }
    Rank rank;
    try {
      rank = requireNonNull(policy.rank(app), "it gave no rank");
    } catch (RuntimeException | LinkageError e) {
      lifecycle.endApp(
          app, Outcome.failed(1, "the scheduler plugin failed to rank it: " + e), nowMillis);
      return List.of();
    }
    List<Want> wants = new ArrayList<>();
    if (needsMaster) {
      wants.add(
          new Want(
              new Shape(app.submitted().master().resources(), true), rank, app.id(), 0, 0, null));
    }
    for (Asks.Progress head : app.asks().heads()) {
      Ask ask = head.ask();
      wants.add(
          new Want(
              new Shape(ask.resources(), false),
              rank,
              app.id(),
              ask.priority(),
              head.number(),
              ask.key()));
    }
    return wants;
  }
}
