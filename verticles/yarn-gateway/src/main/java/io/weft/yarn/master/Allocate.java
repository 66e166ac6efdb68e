package io.weft.yarn.master;

import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Resources;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One heartbeat of a YARN master, and its answer. */
public final class Allocate {
  /** {@code released} are containers' numbers. */
  public record Beat(
      int responseId,
      double progress,
      List<Demand.Row> rows,
      List<Long> released,
      List<String> blacklisted,
      List<String> forgiven) {}

  /**
   * What the master is told.
   *
   * @param introduced the nodes that the master gets a token for
   * @param doomed the containers that are about to be preempted
   */
  public record Answer(
      int responseId,
      List<Container> granted,
      List<Completion> completed,
      Set<String> introduced,
      List<ClusterNode> changedNodes,
      List<Container> doomed,
      Resources headroom,
      Map<String, ClusterNode> nodes) {}

  private Allocate() {}
}
