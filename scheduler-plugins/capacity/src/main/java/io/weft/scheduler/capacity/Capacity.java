package io.weft.scheduler.capacity;

import io.weft.api.Resources;
import io.weft.api.scheduler.ResourceAmount;

/**
 * A queue's configured share of its parent's guarantee. Absolute amounts are taken out first,
 * percentages apply to the remainder, and weights share what is left after that.
 */
sealed interface Capacity {
  /** How far a sum of fractions may be off and still count as exact, so that 3 x 33.33% is 100%. */
  double TOLERANCE = 0.0005;

  /** A percentage, held as a fraction from 0 to 1. */
  record Percentage(double fraction) implements Capacity {}

  record Weight(double value) implements Capacity {}

  record Absolute(ResourceAmount amount) implements Capacity {}

  default double fraction() {
    return 0;
  }

  default double weight() {
    return this instanceof Weight weight ? weight.value() : 0;
  }

  default Resources size(Resources whole) {
    return this instanceof Absolute size ? size.amount().asGuarantee(whole) : Resources.NONE;
  }
}
