package io.weft.engine.scheduling;

import io.weft.api.scheduler.Tuning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Picks the nodes for a want whose turn it is. */
final class NodeSelector {
  /** Only so many of the emptiest nodes are compared, which bounds a grant's cost. */
  private static final int CANDIDATES = 1000;

  /** How far from its preferences a want will go. */
  enum Reach {
    NODES,
    RACKS,
    ANYWHERE
  }

  private final SchedulerNodes nodes;
  private final Tuning tuning;

  /** Counting them is slow for a large app, so they are kept while its ask is being served. */
  private final Map<PendingRequest, AntiAffinity> antiAffinity = new HashMap<>();

  NodeSelector(SchedulerNodes nodes, Tuning tuning) {
    this.nodes = nodes;
    this.tuning = tuning;
  }

  /** Call it when containers have come or gone other than through {@link #choose}. */
  void forgetNeighbours() {
    antiAffinity.clear();
  }

  /** A room for each member, which the caller must grant, or none at all. */
  List<SchedulerNode> choose(PendingRequest request, long nowMillis) {
    if (request.isPlain()) {
      SchedulerNode emptiest = nodes.emptiest(request.mask);
      return emptiest == null ? List.of() : List.of(emptiest);
    }
    antiAffinity
        .keySet()
        .removeIf(other -> other.app.equals(request.app) && !other.equals(request));
    AntiAffinity others =
        antiAffinity.computeIfAbsent(request, first -> new AntiAffinity(request, nodes));
    Map<SchedulerNode, Integer> taken = new HashMap<>();
    List<SchedulerNode> seats = new ArrayList<>();
    Predicate<SchedulerNode> hasSeat =
        node ->
            others.allow(node)
                && request.shape.timesIn(node.available()) > taken.getOrDefault(node, 0);
    while (seats.size() < request.members()) {
      SchedulerNode next = nearest(request, reach(request, nowMillis), hasSeat, others);
      if (next == null) {
        seats.forEach(others::remove);
        return List.of();
      }
      seats.add(next);
      others.add(next);
      taken.merge(next, 1, Integer::sum);
    }
    return seats;
  }

  Reach reach(PendingRequest request, long nowMillis) {
    if (!request.hasPreferences()
        || avoidsAll(request)
        || nowMillis >= goesAnywhereAtMillis(request, nowMillis)) {
      return Reach.ANYWHERE;
    }
    return nowMillis >= leavesNodesAtMillis(request, nowMillis) ? Reach.RACKS : Reach.NODES;
  }

  long goesAnywhereAtMillis(PendingRequest request, long nowMillis) {
    return leavesNodesAtMillis(request, nowMillis) + tuning.rackDelay().toMillis();
  }

  private long leavesNodesAtMillis(PendingRequest request, long nowMillis) {
    return Math.min(nowMillis, request.holdingOutSinceMillis)
        + (request.placement().nodes().isEmpty() ? 0 : tuning.nodeDelay().toMillis());
  }

  private @Nullable SchedulerNode nearest(
      PendingRequest request, Reach reach, Predicate<SchedulerNode> hasSeat, AntiAffinity others) {
    Predicate<SchedulerNode> welcome =
        hasSeat.and(node -> !request.placement().avoid().contains(node.id()));
    List<SchedulerNode> preferred =
        request.placement().nodes().stream().map(nodes::find).filter(Objects::nonNull).toList();
    SchedulerNode best =
        preferred.stream()
            .filter(node -> node.couldTake(request.shape) && welcome.test(node))
            .min(
                Comparator.comparingLong(others::crowding)
                    .thenComparing(SchedulerNode::emptiestFirst))
            .orElse(null);
    Set<String> racks = new HashSet<>(request.placement().racks());
    preferred.forEach(node -> racks.add(node.rack()));
    if (best == null && reach != Reach.NODES && !racks.isEmpty()) {
      best = leastCrowded(request, welcome.and(node -> racks.contains(node.rack())), others);
    }
    boolean roams =
        reach == Reach.ANYWHERE || (request.placement().nodes().isEmpty() && racks.isEmpty());
    if (best == null && roams && !request.placement().avoid().isEmpty()) {
      best = leastCrowded(request, welcome, others);
    }
    return best == null && reach == Reach.ANYWHERE ? leastCrowded(request, hasSeat, others) : best;
  }

  private boolean avoidsAll(PendingRequest request) {
    return request.placement().avoid().size() >= nodes.count();
  }

  private @Nullable SchedulerNode leastCrowded(
      PendingRequest request, Predicate<SchedulerNode> hasSeat, AntiAffinity others) {
    List<SchedulerNode> candidates = new ArrayList<>();
    nodes.visit(
        request.mask,
        node ->
            !hasSeat.test(node)
                || (candidates.add(node)
                    && others.crowding(node) > 0
                    && candidates.size() < CANDIDATES));
    // Of equals, min returns the first, which is the emptiest.
    return candidates.stream().min(Comparator.comparingLong(others::crowding)).orElse(null);
  }
}
