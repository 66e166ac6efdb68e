package io.weft.scheduler.capacity;

import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.ResourceAmount;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The configuration of one queue, or the template for auto-created queues. A parser fills in the
 * fields, and nothing changes them afterwards.
 */
final class CapacityQueueConfig {
  /** How many children a parent that creates queues may have, unless the file says otherwise. */
  static final int DEFAULT_MAX_QUEUES = 1000;

  /** The paths of the queue's declared children. */
  final List<String> children = new ArrayList<>();

  final Map<String, Double> userWeights = new HashMap<>();
  Capacity capacity = new Capacity.Weight(1);

  /** A percentage here refers to the parent's maximum. */
  ResourceAmount maximum = ResourceAmount.UNSET;

  /** Whether a leaf orders its apps by usage instead of by age. */
  boolean fairOrdering;

  boolean sizeBasedWeight;

  /** Whether a parent takes its children's priorities into account. */
  boolean priorityOrdering;

  /** The queue's priority among its siblings. */
  int priority;

  int defaultAppPriority;

  /**
   * How many times the queue's guarantee one user may hold. If this is negative, a user may hold up
   * to the queue's maximum.
   */
  double userLimitFactor = -1;

  /** The fraction of the queue that one user may always hold, however many other users wait. */
  double minimumUserLimit = 1;

  /**
   * How many live apps the queue takes. If this is negative, the number is derived from the
   * cluster's limit.
   */
  int maxApps = Integer.MAX_VALUE;

  int maxRunningApps = Integer.MAX_VALUE;
  @Nullable Double maxMasterShare;
  @Nullable AccessControlList submitAcl;
  ResourceAmount maxAllocation = ResourceAmount.UNSET;
  boolean stopped;
  boolean preemptible = true;
  @Nullable AutoCreationTemplates templates;

  /**
   * The templates for the queues that a parent creates on demand.
   *
   * @param leaf for a leaf directly below the parent
   * @param parent for a parent queue directly below the parent, or null if none may be created
   * @param nestedLeaf for a leaf inside such a created parent
   * @param maxDepth how many levels of queues may be created
   * @param maxQueues how many children the parent may have
   */
  record AutoCreationTemplates(
      CapacityQueueConfig leaf,
      @Nullable CapacityQueueConfig parent,
      CapacityQueueConfig nestedLeaf,
      int maxDepth,
      int maxQueues) {}

  boolean isParent() {
    return !children.isEmpty() || templates != null;
  }
}
