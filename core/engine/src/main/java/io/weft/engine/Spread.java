package io.weft.engine;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Task;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Keeps the instances of one service apart, so that the loss of a node or a rack takes few. */
final class Spread {
  /** Only so many of the emptiest nodes are compared, which bounds a grant's cost. */
  private static final int CANDIDATES = 1000;

  private Spread() {}

  /** The instance that the new one replaces does not count, since it is about to go. */
  static String choose(ClusterState state, App app, Task task, Stream<String> emptiestFirst) {
    Map<String, Integer> byNode = new HashMap<>();
    Map<String, Integer> byRack = new HashMap<>();
    for (Container other : app.containers().liveTasks()) {
      Task its = requireNonNull(other.task());
      if (its.name().equals(task.name())
          && its.index() != task.index()
          && other.stopCause() == null) {
        byNode.merge(other.node(), 1, Integer::sum);
        byRack.merge(state.node(other.node()).profile().rack(), 1, Integer::sum);
      }
    }
    // Of equals, min returns the first.
    return emptiestFirst
        .limit(CANDIDATES)
        .min(
            Comparator.comparingInt((String node) -> byNode.getOrDefault(node, 0))
                .thenComparingInt(
                    node -> byRack.getOrDefault(state.node(node).profile().rack(), 0)))
        .orElseThrow();
  }
}
