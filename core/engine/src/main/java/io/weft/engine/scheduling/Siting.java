package io.weft.engine.scheduling;

import io.weft.api.scheduler.Tuning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Picks the nodes for a want whose turn it is. */
final class Siting {
  /** Only so many of the emptiest nodes are compared, which bounds a grant's cost. */
  private static final int CANDIDATES = 1000;

  /** How far from its preferences a want will go. */
  enum Reach {
    NODES,
    RACKS,
    ANYWHERE
  }

  private final Rooms rooms;
  private final Tuning tuning;

  /** Counting them is slow for a large app, so they are kept while its ask is being served. */
  private final Map<Want, Neighbours> neighbours = new HashMap<>();

  Siting(Rooms rooms, Tuning tuning) {
    this.rooms = rooms;
    this.tuning = tuning;
  }

  /** Call it when containers have come or gone other than through {@link #choose}. */
  void forgetNeighbours() {
    neighbours.clear();
  }

  /** A room for each member, which the caller must grant, or none at all. */
  List<Room> choose(Want want, long nowMillis) {
    if (want.isPlain()) {
      Room emptiest = rooms.emptiest(want.mask);
      return emptiest == null ? List.of() : List.of(emptiest);
    }
    neighbours.keySet().removeIf(other -> other.app.equals(want.app) && !other.equals(want));
    Neighbours others = neighbours.computeIfAbsent(want, first -> new Neighbours(want, rooms));
    Map<Room, Integer> taken = new HashMap<>();
    List<Room> seats = new ArrayList<>();
    Predicate<Room> hasSeat =
        room ->
            others.allow(room)
                && want.shape.timesIn(room.available()) > taken.getOrDefault(room, 0);
    while (seats.size() < want.members()) {
      Room next = nearest(want, reach(want, nowMillis), hasSeat, others);
      if (next == null) {
        seats.forEach(others::remove);
        return List.of();
      }
      seats.add(next);
      others.add(next);
      taken.merge(next, 1, Integer::sum);
    }
    return seats;
  }

  Reach reach(Want want, long nowMillis) {
    if (!want.hasPreferences()
        || avoidsAll(want)
        || nowMillis >= goesAnywhereAtMillis(want, nowMillis)) {
      return Reach.ANYWHERE;
    }
    return nowMillis >= leavesNodesAtMillis(want, nowMillis) ? Reach.RACKS : Reach.NODES;
  }

  long goesAnywhereAtMillis(Want want, long nowMillis) {
    return leavesNodesAtMillis(want, nowMillis) + tuning.rackDelay().toMillis();
  }

  private long leavesNodesAtMillis(Want want, long nowMillis) {
    return Math.min(nowMillis, want.holdingOutSinceMillis)
        + (want.placement().nodes().isEmpty() ? 0 : tuning.nodeDelay().toMillis());
  }

  private @Nullable Room nearest(
      Want want, Reach reach, Predicate<Room> hasSeat, Neighbours others) {
    Predicate<Room> welcome = hasSeat.and(room -> !want.placement().avoid().contains(room.id()));
    List<Room> preferred =
        want.placement().nodes().stream().map(rooms::find).filter(Objects::nonNull).toList();
    Room best =
        preferred.stream()
            .filter(room -> room.couldTake(want.shape) && welcome.test(room))
            .min(Comparator.comparingLong(others::crowding).thenComparing(Room::emptiestFirst))
            .orElse(null);
    Set<String> racks = new HashSet<>(want.placement().racks());
    preferred.forEach(room -> racks.add(room.rack()));
    if (best == null && reach != Reach.NODES && !racks.isEmpty()) {
      best = leastCrowded(want, welcome.and(room -> racks.contains(room.rack())), others);
    }
    boolean roams =
        reach == Reach.ANYWHERE || (want.placement().nodes().isEmpty() && racks.isEmpty());
    if (best == null && roams && !want.placement().avoid().isEmpty()) {
      best = leastCrowded(want, welcome, others);
    }
    return best == null && reach == Reach.ANYWHERE ? leastCrowded(want, hasSeat, others) : best;
  }

  private boolean avoidsAll(Want want) {
    return want.placement().avoid().size() >= rooms.count();
  }

  private @Nullable Room leastCrowded(Want want, Predicate<Room> hasSeat, Neighbours others) {
    List<Room> candidates = new ArrayList<>();
    rooms.visit(
        want.mask,
        room ->
            !hasSeat.test(room)
                || (candidates.add(room)
                    && others.crowding(room) > 0
                    && candidates.size() < CANDIDATES));
    // Of equals, min returns the first, which is the emptiest.
    return candidates.stream().min(Comparator.comparingLong(others::crowding)).orElse(null);
  }
}
