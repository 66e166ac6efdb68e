package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A sorted set in which each item has a {@link Mask}, and which finds the first item whose mask
 * intersects a given one in O(log n).
 *
 * <p>Each item also stores the union of all masks in its subtree, so a search skips the subtrees
 * that cannot match. Here a search for 100 skips A and goes straight to C:
 *
 * <pre>
 *                B (own 001, subtree 111)
 *               /                        \
 *  A (own 011, subtree 011)    C (own 110, subtree 110)
 * </pre>
 *
 * <p>The tree is a treap: a binary search tree that stays balanced by keeping random priorities in
 * heap order. The items hold the links themselves, so moving an item allocates nothing and removing
 * one needs no comparison. An item's sort key must not change while the item is in the tree.
 */
final class MaskTree<T extends MaskTree.Item<T>> {
  /** An item can be in only one tree at a time. */
  abstract static class Item<T extends Item<T>> {
    @Nullable T left;
    @Nullable T right;
    @Nullable T treeParent;
    Mask own = Mask.NONE;
    Mask subtree = Mask.NONE;
    int heapPriority;
    boolean inTree;

    /** The order must be total: two different items never tie. */
    abstract boolean goesBefore(T other);

    void recomputeSubtree() {
      Mask union = left == null ? own : own.or(left.subtree);
      subtree = right == null ? union : union.or(right.subtree);
    }
  }

  /** The priorities only balance the tree. No result depends on them. */
  private final SplittableRandom priorities = new SplittableRandom(0);

  private @Nullable T root;

  Mask union() {
    return root == null ? Mask.NONE : root.subtree;
  }

  void add(T item, Mask mask) {
    T parent = null;
    boolean toTheLeft = false;
    for (T next = root; next != null; next = toTheLeft ? next.left : next.right) {
      parent = next;
      toTheLeft = item.goesBefore(parent);
      if (!parent.subtree.covers(mask)) {
        parent.subtree = parent.subtree.or(mask);
      }
    }
    item.own = mask;
    item.subtree = mask;
    item.heapPriority = priorities.nextInt();
    item.inTree = true;
    attach(item, parent, toTheLeft);
    while (item.treeParent != null && item.heapPriority > item.treeParent.heapPriority) {
      rotateUp(item);
    }
  }

  /** Does nothing if the item is not in the tree. */
  void remove(T item) {
    if (!item.inTree) {
      return;
    }
    while (item.left != null && item.right != null) {
      rotateUp(item.left.heapPriority > item.right.heapPriority ? item.left : item.right);
    }
    T parent = item.treeParent;
    attach(
        item.left != null ? item.left : item.right,
        parent,
        parent != null && item.equals(parent.left));
    item.left = null;
    item.right = null;
    item.inTree = false;
    // Once a subtree still has all the removed item's shapes, its ancestors' masks are right too.
    for (; parent != null; parent = parent.treeParent) {
      parent.recomputeSubtree();
      if (parent.subtree.covers(item.own)) {
        break;
      }
    }
  }

  /** Gives every item a new mask. */
  void recomputeMasks(Function<T, Mask> maskOf) {
    recomputeMasks(root, maskOf);
  }

  @Nullable T first(Mask shapes) {
    T branch = root;
    while (branch != null && branch.subtree.intersects(shapes)) {
      if (branch.left != null && branch.left.subtree.intersects(shapes)) {
        branch = branch.left;
      } else if (branch.own.intersects(shapes)) {
        return branch;
      } else {
        branch = branch.right;
      }
    }
    return null;
  }

  /**
   * Visits in order the items whose masks intersect {@code shapes}, or all items if it is null.
   * Stops when the visitor returns false.
   */
  void visit(@Nullable Mask shapes, Predicate<T> visitor) {
    visit(root, shapes, visitor);
  }

  private boolean visit(@Nullable T branch, @Nullable Mask shapes, Predicate<T> visitor) {
    if (branch == null || (shapes != null && !branch.subtree.intersects(shapes))) {
      return true;
    }
    return visit(branch.left, shapes, visitor)
        && ((shapes != null && !branch.own.intersects(shapes)) || visitor.test(branch))
        && visit(branch.right, shapes, visitor);
  }

  /** Rotates an item into its parent's place. */
  private void rotateUp(T item) {
    T parent = requireNonNull(item.treeParent);
    T grandparent = parent.treeParent;
    boolean fromTheLeft = item.equals(parent.left);
    attach(fromTheLeft ? item.right : item.left, parent, fromTheLeft);
    attach(item, grandparent, grandparent != null && parent.equals(grandparent.left));
    attach(parent, item, !fromTheLeft);
    item.subtree = parent.subtree;
    parent.recomputeSubtree();
  }

  private void attach(@Nullable T item, @Nullable T parent, boolean toTheLeft) {
    if (parent == null) {
      root = item;
    } else if (toTheLeft) {
      parent.left = item;
    } else {
      parent.right = item;
    }
    if (item != null) {
      item.treeParent = parent;
    }
  }

  private void recomputeMasks(@Nullable T branch, Function<T, Mask> maskOf) {
    if (branch != null) {
      recomputeMasks(branch.left, maskOf);
      recomputeMasks(branch.right, maskOf);
      branch.own = maskOf.apply(branch);
      branch.recomputeSubtree();
    }
  }
}
