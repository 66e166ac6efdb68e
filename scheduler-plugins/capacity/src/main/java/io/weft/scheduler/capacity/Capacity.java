package io.weft.scheduler.capacity;

import io.weft.api.Resources;
import io.weft.api.scheduler.ResourceAmount;

/**
 * A queue's part of its parent's guarantee. Sizes are served first, percentages from the rest, and
 * weights from what is left then.
 */
sealed interface Capacity {
  /** From 0 to 1. */
  record Percent(double fraction) implements Capacity {}

  record Weight(double value) implements Capacity {}

  record Size(ResourceAmount amount) implements Capacity {}

  default double fraction() {
    return 0;
  }

  default double weight() {
    return this instanceof Weight weight ? weight.value() : 0;
  }

  default Resources size(Resources whole) {
    return this instanceof Size size ? size.amount().asGuarantee(whole) : Resources.NONE;
  }
}
