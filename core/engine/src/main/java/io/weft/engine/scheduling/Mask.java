package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNullElse;

import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable set of {@link Shape}s, with one bit for each; {@link Shapes} assigns the bits.
 *
 * <p>A node's mask has the shapes that fit on it now, and an app's or a queue's mask has the shapes
 * that it requests. Say bit 0 is 1 GiB, bit 1 is 4 GiB and bit 2 is 16 GiB. A node with 6 GiB free
 * then has the mask 011, and an app that asks for 4 and 16 GiB has 110. The masks intersect, so the
 * node can serve the app.
 *
 * <p>Masks are combined on every grant. Unlike with a {@code BitSet}, they can be shared, and
 * {@link #or}, {@link #and} and {@link #filter} allocate nothing when they change nothing.
 */
final class Mask {
  static final Mask NONE = new Mask(0, null);

  /** The first 64 bits, which are all that most clusters use. */
  private final long word;

  /** The higher bits, or null if none of them is set. */
  private final @Nullable Mask rest;

  private Mask(long word, @Nullable Mask rest) {
    this.word = word;
    this.rest = rest == null || rest.isEmpty() ? null : rest;
  }

  static Mask of(int bit) {
    Mask mask = new Mask(1L << bit, null);
    for (int words = bit / Long.SIZE; words > 0; words--) {
      mask = new Mask(0, mask);
    }
    return mask;
  }

  boolean isEmpty() {
    return word == 0 && rest == null;
  }

  boolean intersects(Mask other) {
    return (word & other.word) != 0
        || (rest != null && other.rest != null && rest.intersects(other.rest));
  }

  boolean covers(Mask other) {
    return (other.word & ~word) == 0
        && (other.rest == null || (rest != null && rest.covers(other.rest)));
  }

  Mask or(Mask other) {
    if (covers(other)) {
      return this;
    }
    return other.covers(this) ? other : combine(other, (mine, theirs) -> mine | theirs);
  }

  Mask and(Mask other) {
    return other.covers(this) ? this : combine(other, (mine, theirs) -> mine & theirs);
  }

  Mask without(Mask other) {
    return combine(other, (mine, theirs) -> mine & ~theirs);
  }

  /** Keeps the bits whose numbers pass a test. */
  Mask filter(IntPredicate test) {
    return filter(test, 0);
  }

  @SuppressWarnings("ReferenceEquality") // An unchanged mask is returned as it is.
  private Mask filter(IntPredicate test, int firstBit) {
    long kept = word;
    for (long left = word; left != 0; left &= left - 1) {
      if (!test.test(firstBit + Long.numberOfTrailingZeros(left))) {
        kept &= ~Long.lowestOneBit(left);
      }
    }
    Mask restKept = rest == null ? null : rest.filter(test, firstBit + Long.SIZE);
    return kept == word && restKept == rest ? this : new Mask(kept, restKept);
  }

  private Mask combine(Mask other, LongBinaryOperator operator) {
    return new Mask(
        operator.applyAsLong(word, other.word),
        rest == null && other.rest == null
            ? null
            : requireNonNullElse(rest, NONE)
                .combine(requireNonNullElse(other.rest, NONE), operator));
  }
}
