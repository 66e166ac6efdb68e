package io.weft.engine;

import io.weft.api.AppId;
import io.weft.api.Resources;
import io.weft.api.scheduler.Rank;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Pairs waiting apps with nodes that have room, without scanning either.
 *
 * <p>Requests of one size share a <i>shape</i>, which keeps them in rank order beside the nodes
 * that fit it in load order. A change to a node or an app repositions it in each shape, and finding
 * the next grant looks only at the shapes' heads.
 */
final class PlacementIndex {
  /**
   * Indexing a new shape visits every node, so some that nobody wants now are kept for the next
   * app.
   */
  private static final int MAX_SHAPES_WITH_IDLE_ONES = 32;

  record Shape(Resources size, boolean master) {}

  /** One app's most urgent request of one shape. A master's own has no ask's key. */
  record Want(
      Shape shape, Rank rank, AppId app, int priority, int askNumber, @Nullable String askKey) {}

  record Room(String node, Resources capacity, Resources free, double load, int containers) {}

  /** {@code rooms} are those that it fits, the emptiest first, until the index next changes. */
  record Match(Want want, NavigableSet<Room> rooms) {}

  private record Line(NavigableSet<Want> wants, NavigableSet<Room> rooms) {}

  private static final Comparator<Want> TURN =
      Comparator.comparing(Want::rank)
          .thenComparing(Want::app)
          .thenComparingInt(want -> want.shape().master() ? 0 : 1)
          .thenComparingLong(want -> -(long) want.priority())
          .thenComparingInt(Want::askNumber);
  private static final Comparator<Room> EMPTIEST =
      Comparator.comparingDouble(Room::load)
          .thenComparingInt(Room::containers)
          .thenComparing(Room::node);

  private final Map<Shape, Line> lines = new LinkedHashMap<>();
  private final Map<AppId, List<Want>> wantsByApp = new HashMap<>();
  private final Map<String, Room> roomsByNode = new TreeMap<>();
  private Resources capacity = Resources.NONE;

  /** The sum over all nodes that take work. */
  Resources capacity() {
    return capacity;
  }

  /** Replaces what a node offers. With null it takes no work. */
  void offer(String node, @Nullable Room room) {
    Room before = roomsByNode.remove(node);
    if (before != null) {
      capacity = capacity.minus(before.capacity());
      lines.values().forEach(line -> line.rooms().remove(before));
    }
    if (room != null) {
      roomsByNode.put(node, room);
      capacity = capacity.plus(room.capacity());
      lines.forEach((shape, line) -> addIfItFits(shape, line, room));
    }
  }

  /** Replaces what an app wants. */
  void want(AppId app, List<Want> wants) {
    List<Want> before = wants.isEmpty() ? wantsByApp.remove(app) : wantsByApp.put(app, wants);
    if (before != null) {
      before.forEach(want -> line(want.shape()).wants().remove(want));
    }
    wants.forEach(want -> line(want.shape()).wants().add(want));
    if (lines.size() > MAX_SHAPES_WITH_IDLE_ONES) {
      lines.values().removeIf(line -> line.wants().isEmpty());
    }
  }

  /** The best-ranked request that fits somewhere and is allowed. */
  Optional<Match> next(Predicate<Shape> allowed) {
    Line best = null;
    for (Map.Entry<Shape, Line> each : lines.entrySet()) {
      Line line = each.getValue();
      boolean ready =
          !line.wants().isEmpty() && !line.rooms().isEmpty() && allowed.test(each.getKey());
      if (ready && (best == null || TURN.compare(line.wants().first(), best.wants().first()) < 0)) {
        best = line;
      }
    }
    return Optional.ofNullable(best).map(line -> new Match(line.wants().first(), line.rooms()));
  }

  private Line line(Shape shape) {
    return lines.computeIfAbsent(
        shape,
        unseen -> {
          Line line = new Line(new TreeSet<>(TURN), new TreeSet<>(EMPTIEST));
          roomsByNode.values().forEach(room -> addIfItFits(shape, line, room));
          return line;
        });
  }

  private static void addIfItFits(Shape shape, Line line, Room room) {
    if (shape.size().fitsIn(room.free())) {
      line.rooms().add(room);
    }
  }
}
