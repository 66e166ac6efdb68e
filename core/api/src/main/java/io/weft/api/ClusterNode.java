package io.weft.api;

import java.util.List;

/** A node, as a master sees it. */
public record ClusterNode(
    String id, String rack, List<String> labels, Resources capacity, State state) {
  /** Only one that is up gets new containers. */
  public enum State {
    UP,
    DRAINING,
    LOST
  }

  public ClusterNode {
    labels = List.copyOf(labels);
  }
}
