package io.weft.scheduler.capacity;

import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.ResourceAmount;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a file says of one queue, or of the queues that one creates. It is not changed once the file
 * is read.
 */
final class Plan {
  /** The paths of the declared queues below it. */
  final List<String> children = new ArrayList<>();

  final Map<String, Double> userWeights = new HashMap<>();
  Capacity capacity = new Capacity.Weight(1);

  /** Its percentages are of the parent's maximum. */
  ResourceAmount maximum = ResourceAmount.UNSET;

  /** How it orders apps, or how it orders queues. */
  boolean sharesFairly;

  boolean weighsAppsBySize;
  boolean honoursPriorities;

  /** Its own among its siblings. */
  int priority;

  int defaultAppPriority;

  /** How many times its guarantee one user may hold, or a negative number for up to its maximum. */
  double userLimitFactor = -1;

  /** The part of it that one user may always have, however many others wait. */
  double userMinimum = 1;

  /** Negative if it follows from the cluster's limit. */
  int maxApps = Integer.MAX_VALUE;

  int maxRunningApps = Integer.MAX_VALUE;
  @Nullable Double masterShare;
  @Nullable AccessControlList submitters;
  ResourceAmount largestContainer = ResourceAmount.UNSET;
  boolean stopped;
  boolean preemptible = true;
  @Nullable Templates templates;

  /**
   * What a parent creates on demand.
   *
   * @param leaf a queue directly below it
   * @param middle a parent directly below it, or null if it creates none
   * @param deepLeaf a queue in such a parent
   * @param depth how many levels it may create
   * @param most how many children it may have
   */
  record Templates(Plan leaf, @Nullable Plan middle, Plan deepLeaf, int depth, int most) {}

  boolean isParent() {
    return !children.isEmpty() || templates != null;
  }
}
