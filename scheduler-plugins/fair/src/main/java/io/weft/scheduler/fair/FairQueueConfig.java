package io.weft.scheduler.fair;

import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.ResourceAmount;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The configuration of one queue. A parser starts from a copy of the file's defaults and fills in
 * the fields. Nothing changes them afterwards.
 */
final class FairQueueConfig implements Cloneable {
  boolean isParent;
  double weight = 1;
  OrderingPolicy order;
  ResourceAmount minResources = ResourceAmount.UNSET;
  ResourceAmount maxResources = ResourceAmount.UNSET;
  int maxRunningApps = Integer.MAX_VALUE;

  /**
   * The fraction of the queue's maximum that masters may hold, or null if the queue sets no limit.
   */
  @Nullable Double maxMasterShare;

  /** The maximum of each child queue that is created on demand. */
  @Nullable ResourceAmount maxChildResources;

  @Nullable AccessControlList submitAcl;

  // If one of these four is null, the queue inherits its parent's value.
  @Nullable ResourceAmount maxContainerAllocation;
  @Nullable Duration minShareTimeout;
  @Nullable Duration fairShareTimeout;
  @Nullable Double fairShareThreshold;

  /** If this is false, the queues below this one are not preemptible either. */
  boolean preemptible = true;

  FairQueueConfig(OrderingPolicy order) {
    this.order = order;
  }

  FairQueueConfig copy() {
    try {
      return (FairQueueConfig) super.clone();
    } catch (CloneNotSupportedException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
