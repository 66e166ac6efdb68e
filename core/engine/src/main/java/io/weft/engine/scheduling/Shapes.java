package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.engine.state.NodeNeeds;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Assigns each requested {@link Shape} its bit in the {@link Mask}s, and counts the requests that
 * use it, so that the bit can be used again.
 */
final class Shapes {
  /**
   * Adding a shape visits every node, so unused shapes are kept for the next app, up to this many
   * shapes in all.
   */
  private static final int KEPT = 32;

  /** Stands for all users for whom no node is set apart. It is nobody's name. */
  private static final String OTHER_USERS = "";

  private static final class Use {
    final int bit;
    final Mask mask;
    int requests;

    Use(int bit) {
      this.bit = bit;
      this.mask = Mask.of(bit);
    }
  }

  private final Map<Shape, Use> uses = new LinkedHashMap<>();
  private final List<Shape> byBit = new ArrayList<>();
  private final BitSet taken = new BitSet();
  private Set<String> usersWithNodes = Set.of();
  private Mask all = Mask.NONE;
  private boolean changed;

  int count() {
    return uses.size();
  }

  Mask all() {
    return all;
  }

  Shape get(int bit) {
    return byBit.get(bit);
  }

  /**
   * The needs to put into a shape. All users fit the same nodes, but for those who have a node to
   * themselves. So the others share their shapes, and a thousand users cost no more than one.
   */
  NodeNeeds shared(NodeNeeds needs) {
    String user = needs.user();
    return user == null || hasNode(user) ? needs : needs.forUser(OTHER_USERS);
  }

  boolean hasNode(String user) {
    return usersWithNodes.contains(user);
  }

  /**
   * Sets the users who have a node to themselves, and returns those who had none before. The shapes
   * of their requests are out of date.
   */
  Set<String> setUsersWithNodes(Set<String> users) {
    Set<String> added = new HashSet<>(users);
    added.removeAll(usersWithNodes);
    usersWithNodes = users;
    return added;
  }

  Mask acquire(Shape shape) {
    Use use = uses.get(shape);
    if (use == null) {
      dropUnused();
      use = new Use(taken.nextClearBit(0));
      uses.put(shape, use);
      taken.set(use.bit);
      if (use.bit == byBit.size()) {
        byBit.add(shape);
      }
      byBit.set(use.bit, shape);
      all = all.or(use.mask);
      changed = true;
    }
    use.requests++;
    return use.mask;
  }

  void release(Shape shape) {
    requireNonNull(uses.get(shape)).requests--;
  }

  /**
   * Whether a bit has been assigned since the last call, so that the nodes' masks are out of date.
   */
  boolean pollChanged() {
    boolean before = changed;
    changed = false;
    return before;
  }

  private void dropUnused() {
    for (Iterator<Use> oldest = uses.values().iterator();
        uses.size() >= KEPT && oldest.hasNext(); ) {
      Use use = oldest.next();
      if (use.requests == 0) {
        oldest.remove();
        taken.clear(use.bit);
        all = all.without(use.mask);
      }
    }
  }
}
