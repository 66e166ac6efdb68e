package io.weft.api;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A node, as a master sees it. Its {@code nodeServices} are the addresses of its node services, by
 * name.
 */
public record ClusterNode(
    String id,
    String rack,
    List<String> labels,
    Resources capacity,
    State state,
    Map<String, String> nodeServices) {
  /** Only one that is up gets new containers. */
  public enum State {
    UP,
    DRAINING,
    LOST
  }

  public ClusterNode {
    labels = List.copyOf(labels);
    nodeServices = Collections.unmodifiableSortedMap(new TreeMap<>(nodeServices));
  }
}
