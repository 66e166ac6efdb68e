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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks the nodes for the pending request whose turn it is. A plain request gets the emptiest node
 * that it fits. Preferences, spread and gangs, which a {@link Mask} cannot express, are handled
 * here.
 */
final class NodeSelector {
  /** Only so many of the emptiest nodes are compared, which bounds a grant's cost. */
  private static final int MAX_CANDIDATES = 1000;

  /**
   * How far from its preferred nodes a request may be placed. The locality widens as the request
   * waits, as in YARN's delay scheduling.
   */
  enum Locality {
    NODES,
    RACKS,
    ANYWHERE
  }

  private final SchedulerContext context;
  private final SchedulerNodes nodes;
  private final Tuning tuning;

  /**
   * Counting a large app's containers is slow, so the counts are kept while its request is being
   * served.
   */
  private final Map<PendingRequest, AntiAffinity> cache = new HashMap<>();

  NodeSelector(SchedulerContext context, Tuning tuning) {
    this.context = context;
    this.nodes = context.nodes;
    this.tuning = tuning;
  }

  /** Call this when containers have started or ended other than through {@link #choose}. */
  void clearAntiAffinity() {
    cache.clear();
  }

  /**
   * Returns a node for each container of the gang, or an empty list if they do not all fit. The
   * caller must grant them, or else call {@link #clearAntiAffinity}.
   */
  List<SchedulerNode> choose(PendingRequest request, long nowMillis) {
    if (request.isPlain()) {
      SchedulerNode emptiest = nodes.emptiest(request.mask);
      return emptiest == null ? List.of() : List.of(emptiest);
    }
    cache.keySet().removeIf(other -> other.app.equals(request.app) && !other.equals(request));
    // Another app's grant may take a fixed port, so constraints are never kept.
    AntiAffinity antiAffinity =
        request.isConstrained()
            ? new AntiAffinity(request, context)
            : cache.computeIfAbsent(request, first -> new AntiAffinity(request, context));
    Map<SchedulerNode, Integer> taken = new HashMap<>();
    List<SchedulerNode> chosen = new ArrayList<>();
    Predicate<SchedulerNode> fits =
        node ->
            antiAffinity.allows(node)
                && request.shape.timesIn(node.available()) > taken.getOrDefault(node, 0);
    String onlyNode = antiAffinity.constraints.onlyNode();
    if (onlyNode != null) {
      return Stream.ofNullable(nodes.find(onlyNode))
          .filter(node -> node.fitsWhenEmpty(request.shape) && fits.test(node))
          .toList();
    }
    while (chosen.size() < request.gangSize()) {
      SchedulerNode next = nearest(request, locality(request, nowMillis), fits, antiAffinity);
      if (next == null) {
        chosen.forEach(antiAffinity::remove);
        return List.of();
      }
      chosen.add(next);
      antiAffinity.add(next);
      taken.merge(next, 1, Integer::sum);
    }
    return chosen;
  }

  Locality locality(PendingRequest request, long nowMillis) {
    if (!request.hasPreferences()
        || avoidsAll(request)
        || nowMillis >= goesAnywhereAtMillis(request, nowMillis)) {
      return Locality.ANYWHERE;
    }
    return nowMillis >= leavesNodesAtMillis(request, nowMillis) ? Locality.RACKS : Locality.NODES;
  }

  long goesAnywhereAtMillis(PendingRequest request, long nowMillis) {
    return leavesNodesAtMillis(request, nowMillis) + tuning.rackDelay().toMillis();
  }

  private long leavesNodesAtMillis(PendingRequest request, long nowMillis) {
    return Math.min(nowMillis, request.localityWaitSinceMillis)
        + (request.placement().nodes().isEmpty() ? 0 : tuning.nodeDelay().toMillis());
  }

  /**
   * Tries the preferred nodes, then the preferred racks, then any node that the request does not
   * avoid, and last any node at all, as far as the locality allows.
   */
  private @Nullable SchedulerNode nearest(
      PendingRequest request,
      Locality locality,
      Predicate<SchedulerNode> fits,
      AntiAffinity antiAffinity) {
    Predicate<SchedulerNode> acceptable =
        fits.and(node -> !request.placement().avoid().contains(node.id()));
    List<SchedulerNode> preferred =
        request.placement().nodes().stream().map(nodes::find).filter(Objects::nonNull).toList();
    SchedulerNode best =
        preferred.stream()
            .filter(node -> node.fitsWhenEmpty(request.shape) && acceptable.test(node))
            .min(
                Comparator.comparingLong(antiAffinity::crowding)
                    .thenComparing(SchedulerNode::emptiestFirst))
            .orElse(null);
    Set<String> racks = new HashSet<>(request.placement().racks());
    preferred.forEach(node -> racks.add(node.rack()));
    if (best == null && locality != Locality.NODES && !racks.isEmpty()) {
      best =
          leastCrowded(request, acceptable.and(node -> racks.contains(node.rack())), antiAffinity);
    }
    boolean mayGoAnywhere =
        locality == Locality.ANYWHERE || (request.placement().nodes().isEmpty() && racks.isEmpty());
    if (best == null && mayGoAnywhere && !request.placement().avoid().isEmpty()) {
      best = leastCrowded(request, acceptable, antiAffinity);
    }
    return best == null && locality == Locality.ANYWHERE
        ? leastCrowded(request, fits, antiAffinity)
        : best;
  }

  private boolean avoidsAll(PendingRequest request) {
    return request.placement().avoid().size() >= nodes.count();
  }

  private @Nullable SchedulerNode leastCrowded(
      PendingRequest request, Predicate<SchedulerNode> fits, AntiAffinity antiAffinity) {
    List<SchedulerNode> candidates = new ArrayList<>();
    nodes.visit(
        request.mask,
        node ->
            !fits.test(node)
                || (candidates.add(node)
                    && antiAffinity.crowding(node) > 0
                    && candidates.size() < MAX_CANDIDATES));
    // Among equally crowded nodes, min returns the first, which is the emptiest.
    return candidates.stream().min(Comparator.comparingLong(antiAffinity::crowding)).orElse(null);
  }
}
