package io.weft.api;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A node, as a master sees it. {@code nodeServices} maps the name of each of its node services to
 * the address of that service.
 */
public record ClusterNode(
    String id,
    String rack,
    List<String> labels,
    Resources capacity,
    State state,
    Map<String, String> nodeServices) {
  /** Only a node that is {@code UP} gets new containers. */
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
