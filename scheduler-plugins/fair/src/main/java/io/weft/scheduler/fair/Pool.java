package io.weft.scheduler.fair;

import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.ResourceAmount;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a file says of one queue. It begins as a copy of the file's defaults, and is not changed
 * once the file is read.
 */
final class Pool implements Cloneable {
  boolean parent;
  double weight = 1;
  Order order;
  ResourceAmount minimum = ResourceAmount.UNSET;
  ResourceAmount maximum = ResourceAmount.UNSET;
  int maxRunningApps = Integer.MAX_VALUE;

  /** A fraction of its maximum, or null for no limit of its own. */
  @Nullable Double masterShare;

  /** For the children that are created on demand. */
  @Nullable ResourceAmount childMaximum;

  @Nullable AccessControlList submitters;

  // Where these are null, the parent's hold.
  @Nullable ResourceAmount largestContainer;
  @Nullable Duration minimumTimeout;
  @Nullable Duration fairShareTimeout;
  @Nullable Double fairShareThreshold;

  /** False holds for all below it too. */
  boolean preemptible = true;

  Pool(Order order) {
    this.order = order;
  }

  Pool copy() {
    try {
      return (Pool) super.clone();
    } catch (CloneNotSupportedException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
