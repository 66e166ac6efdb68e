package io.weft.yarn.master;

import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Resources;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** YARN's allocate call, which is the AM's heartbeat, in Weft's types. */
public final class Allocate {
  /** An allocate request. {@code released} holds the numbers of containers. */
  public record Request(
      int responseId,
      double progress,
      List<Demand.Request> resourceRequests,
      List<Long> released,
      List<String> blacklistAdditions,
      List<String> blacklistRemovals) {}

  /**
   * An allocate response.
   *
   * @param newNodes the nodes for which the AM gets an NM token with this response
   * @param toPreempt the containers that are about to be preempted
   */
  public record Response(
      int responseId,
      List<Container> granted,
      List<Completion> completed,
      Set<String> newNodes,
      List<ClusterNode> changedNodes,
      List<Container> toPreempt,
      Resources headroom,
      Map<String, ClusterNode> nodes) {}

  private Allocate() {}
}
