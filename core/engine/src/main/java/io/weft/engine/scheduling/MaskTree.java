package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sorted items, each with a mask. Every subtree knows the union of its masks, so the first item
 * that meets a mask is found in O(log n).
 *
 * <p>It is a treap whose items are its branches, so moving one allocates nothing and removing one
 * compares nothing. An item's order must not change while it is in here.
 */
final class MaskTree<T extends MaskTree.Item<T>> {
  /** It is in at most one tree. */
  abstract static class Item<T extends Item<T>> {
    @Nullable T left;
    @Nullable T right;
    @Nullable T above;
    Mask own = Mask.NONE;
    Mask below = Mask.NONE;
    int height;
    boolean listed;

    /** No two tie. */
    abstract boolean goesBefore(T other);

    void sum() {
      Mask sum = left == null ? own : own.or(left.below);
      below = right == null ? sum : sum.or(right.below);
    }
  }

  /** It only balances the tree: no answer depends on it. */
  private final SplittableRandom heights = new SplittableRandom(0);

  private @Nullable T root;

  Mask union() {
    return root == null ? Mask.NONE : root.below;
  }

  void add(T item, Mask mask) {
    T above = null;
    boolean toTheLeft = false;
    for (T next = root; next != null; next = toTheLeft ? next.left : next.right) {
      above = next;
      toTheLeft = item.goesBefore(above);
      if (!above.below.covers(mask)) {
        above.below = above.below.or(mask);
      }
    }
    item.own = mask;
    item.below = mask;
    item.height = heights.nextInt();
    item.listed = true;
    hang(item, above, toTheLeft);
    while (item.above != null && item.height > item.above.height) {
      lift(item);
    }
  }

  /** Does nothing if it is not here. */
  void remove(T item) {
    if (!item.listed) {
      return;
    }
    while (item.left != null && item.right != null) {
      lift(item.left.height > item.right.height ? item.left : item.right);
    }
    T above = item.above;
    hang(
        item.left != null ? item.left : item.right,
        above,
        above != null && item.equals(above.left));
    item.left = null;
    item.right = null;
    item.listed = false;
    // Once a subtree still has all of its shapes, so have those above it.
    for (; above != null; above = above.above) {
      above.sum();
      if (above.below.covers(item.own)) {
        break;
      }
    }
  }

  /** Gives every item a new mask. */
  void remask(Function<T, Mask> maskOf) {
    remask(root, maskOf);
  }

  @Nullable T first(Mask wanted) {
    T branch = root;
    while (branch != null && branch.below.intersects(wanted)) {
      if (branch.left != null && branch.left.below.intersects(wanted)) {
        branch = branch.left;
      } else if (branch.own.intersects(wanted)) {
        return branch;
      } else {
        branch = branch.right;
      }
    }
    return null;
  }

  /**
   * Shows the items that meet a mask, or with none all, in order, for as long as the visitor
   * returns true.
   */
  void visit(@Nullable Mask wanted, Predicate<T> visitor) {
    visit(root, wanted, visitor);
  }

  private boolean visit(@Nullable T branch, @Nullable Mask wanted, Predicate<T> visitor) {
    if (branch == null || (wanted != null && !branch.below.intersects(wanted))) {
      return true;
    }
    return visit(branch.left, wanted, visitor)
        && ((wanted != null && !branch.own.intersects(wanted)) || visitor.test(branch))
        && visit(branch.right, wanted, visitor);
  }

  /** Rotates an item into its parent's place. */
  private void lift(T item) {
    T parent = requireNonNull(item.above);
    T grandparent = parent.above;
    boolean fromTheLeft = item.equals(parent.left);
    hang(fromTheLeft ? item.right : item.left, parent, fromTheLeft);
    hang(item, grandparent, grandparent != null && parent.equals(grandparent.left));
    hang(parent, item, !fromTheLeft);
    item.below = parent.below;
    parent.sum();
  }

  private void hang(@Nullable T item, @Nullable T above, boolean toTheLeft) {
    if (above == null) {
      root = item;
    } else if (toTheLeft) {
      above.left = item;
    } else {
      above.right = item;
    }
    if (item != null) {
      item.above = above;
    }
  }

  private void remask(@Nullable T branch, Function<T, Mask> maskOf) {
    if (branch != null) {
      remask(branch.left, maskOf);
      remask(branch.right, maskOf);
      branch.own = maskOf.apply(branch);
      branch.sum();
    }
  }
}
