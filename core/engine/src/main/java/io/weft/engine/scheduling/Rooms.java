package io.weft.engine.scheduling;

import io.weft.api.Resources;
import io.weft.engine.state.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The nodes that take work, the emptiest first, each marked with the shapes that fit it now. */
final class Rooms {
  private final MaskTree<Room> working = new MaskTree<>();
  private final Map<String, Room> byId = new HashMap<>();
  private final Shapes shapes;

  private Resources capacity = Resources.NONE;

  Rooms(Shapes shapes) {
    this.shapes = shapes;
  }

  /**
   * The size of the cluster. A node that is only out of touch counts, or shares would jump at each
   * takeover.
   */
  Resources capacity() {
    return capacity;
  }

  int count() {
    return byId.size();
  }

  @Nullable Room find(String node) {
    return byId.get(node);
  }

  /** The shapes that fit somewhere now. */
  Mask fitting() {
    return current().union();
  }

  @Nullable Room emptiest(Mask shape) {
    return current().first(shape);
  }

  /**
   * Shows the rooms that a shape fits, or with none all, the emptiest first, while the visitor
   * returns true.
   */
  void visit(@Nullable Mask shape, Predicate<Room> visitor) {
    current().visit(shape, visitor);
  }

  Room update(Node node, boolean takesWork) {
    Room room =
        byId.compute(
            node.id(),
            (id, known) -> known != null && known.node.equals(node) ? known : new Room(node));
    Resources contribution =
        node.isLost() || node.isDraining() ? node.allocated() : room.capacity();
    if (!contribution.equals(room.contribution)) {
      capacity = capacity.minus(room.contribution).plus(contribution);
      room.contribution = contribution;
    }
    room.takesWork = takesWork;
    reindex(room);
    return room;
  }

  /** Only a lost node is forgotten, and that is in no index. */
  void forget(String node) {
    byId.remove(node);
  }

  /** Call it after any change to what a room has available. */
  void reindex(Room room) {
    working.remove(room);
    room.load = room.node.allocated().shareOf(room.capacity());
    room.containers = room.node.containers().size();
    if (room.takesWork) {
      working.add(room, maskOf(room));
    }
  }

  private MaskTree<Room> current() {
    if (shapes.takeGrowth()) {
      working.remask(this::maskOf);
    }
    return working;
  }

  private Mask maskOf(Room room) {
    Resources available = room.available();
    return shapes
        .all()
        .filter(
            bit ->
                shapes.get(bit).size().fitsIn(available)
                    && shapes.get(bit).suits(room.node.profile()));
  }
}
