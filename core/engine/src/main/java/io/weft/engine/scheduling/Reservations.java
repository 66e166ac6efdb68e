package io.weft.engine.scheduling;

import io.weft.api.Resources;
import io.weft.engine.state.ClusterState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes and cancels {@link Reservation}s, which keep a large request from starving while smaller
 * ones take all the room that comes free.
 */
final class Reservations {
  /**
   * How long a skipped request waits before it reserves. Most requests get room soon anyway, and a
   * reservation leaves some room idle.
   */
  static final long DELAY_MILLIS = 1000;

  private static final int MAX_RESERVATIONS = 100;
  private static final int NODES_PER_RESERVATION = 10;
  private static final int MAX_CANDIDATES = 16;

  private final Set<Reservation> all = new LinkedHashSet<>();
  private final SchedulerContext context;
  private final ClusterState state;
  private final SchedulerNodes nodes;

  /**
   * No app with a reservation has a lower priority than this. It saves checking every reservation
   * for each request that is skipped.
   */
  private int lowestPriority = Integer.MAX_VALUE;

  Reservations(SchedulerContext context) {
    this.context = context;
    this.state = context.state;
    this.nodes = context.nodes;
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  /** Returns a copy, oldest first. */
  List<Reservation> all() {
    return List.copyOf(all);
  }

  /**
   * Notes that a later request is about to be served because this request does not fit. Returns
   * whether that led to a reservation.
   */
  boolean recordSkipped(PendingRequest request, long nowMillis) {
    request.reservesAtMillis = Math.min(request.reservesAtMillis, nowMillis + DELAY_MILLIS);
    // Every request may have one reservation, and more only if the cluster has nodes to spare.
    int most =
        request.reservations == 0
            ? MAX_RESERVATIONS
            : Math.min(MAX_RESERVATIONS, nodes.count() / NODES_PER_RESERVATION) / 2;
    if (nowMillis < request.reservesAtMillis
        || all.size() >= most
        || (long) request.reservations * request.gangSize() >= request.left()) {
      return false;
    }
    List<SchedulerNode> chosen = choose(request, node -> node.reservation == null);
    if (chosen.isEmpty()) {
      request.reservesAtMillis = nowMillis + DELAY_MILLIS;
      return false;
    }
    reserve(request, chosen);
    return true;
  }

  /**
   * Lets a request take over nodes that are reserved for lower priorities. Returns whether it did.
   */
  boolean displaceFor(PendingRequest request) {
    if (request.reservations > 0
        || (request.app.priority() <= lowestPriority && request.app.requests.size() == 1)
        || all.stream()
            .noneMatch(
                each ->
                    outranks(request, each.request)
                        && each.nodes.stream()
                            .anyMatch(node -> node.fitsWhenEmpty(request.shape)))) {
      return false;
    }
    List<SchedulerNode> chosen =
        choose(
            request,
            node -> node.reservation == null || outranks(request, node.reservation.request));
    chosen.stream()
        .map(node -> node.reservation)
        .filter(Objects::nonNull)
        .distinct()
        .toList()
        .forEach(this::cancel);
    if (!chosen.isEmpty()) {
      reserve(request, chosen);
    }
    return !chosen.isEmpty();
  }

  /** The node that is nearest to having room for a replacement, if any will ever have it. */
  @Nullable SchedulerNode bestNodeToCollectOn(PendingRequest request) {
    List<SchedulerNode> chosen = choose(request, node -> true);
    return chosen.isEmpty() ? null : chosen.get(0);
  }

  /** Call this when a container has started or ended on one of the reservation's nodes. */
  void replan(Reservation reservation) {
    if (reservation.plan()) {
      reservation.nodes.forEach(nodes::reindex);
    } else {
      cancel(reservation);
    }
  }

  /** Call this when a grant or a replacement has changed what is free on a node. */
  void onNodeChanged(SchedulerNode node) {
    nodes.reindex(node);
    if (node.reservation != null) {
      replan(node.reservation);
    }
  }

  void cancel(Reservation reservation) {
    if (!all.remove(reservation)) {
      return;
    }
    reservation.request.reservations--;
    for (SchedulerNode node : reservation.nodes) {
      node.reservation = null;
      node.ceiling = null;
      nodes.reindex(node);
    }
  }

  private void reserve(PendingRequest request, List<SchedulerNode> chosen) {
    Reservation reservation =
        new Reservation(request, chosen, request.isExclusive() ? 1 : request.gangSize(), state);
    lowestPriority =
        all.stream()
            .mapToInt(each -> each.request.app.priority())
            .reduce(request.app.priority(), Math::min);
    all.add(reservation);
    request.reservations++;
    chosen.forEach(node -> node.reservation = reservation);
    replan(reservation);
  }

  /**
   * Chooses the nodes to reserve, among the emptiest that could ever meet the request. A single
   * container gets the node that lacks the least. A gang gets nodes for twice its size, since it
   * can start on whichever of them come free first.
   */
  private List<SchedulerNode> choose(PendingRequest request, Predicate<SchedulerNode> vacant) {
    AntiAffinity antiAffinity = new AntiAffinity(request, context);
    int enough = request.gangSize() == 1 ? MAX_CANDIDATES : 2 * request.gangSize();
    List<SchedulerNode> chosen = new ArrayList<>();
    int[] total = {0};
    nodes.visit(
        null,
        node -> {
          int count =
              node.fitsWhenEmpty(request.shape) && vacant.test(node) && antiAffinity.allows(node)
                  ? request.shape.timesIn(Reservation.attainable(node, state))
                  : 0;
          if (count > 0) {
            chosen.add(node);
            antiAffinity.add(node);
            total[0] += request.isExclusive() ? 1 : Math.min(count, request.gangSize());
          }
          return total[0] < enough;
        });
    if (total[0] < request.gangSize()) {
      return List.of();
    }
    return request.gangSize() > 1
        ? chosen
        : List.of(
            Collections.min(chosen, Comparator.comparingDouble(node -> shortfall(request, node))));
  }

  private static double shortfall(PendingRequest request, SchedulerNode node) {
    return request
        .shape
        .size()
        .minus(node.unpromised())
        .max(Resources.NONE)
        .shareOf(request.shape.size());
  }

  private static boolean outranks(PendingRequest request, PendingRequest holder) {
    return request.app.equals(holder.app)
        ? request.priority() > holder.priority()
        : request.app.priority() > holder.app.priority()
            && QueueTree.isAhead(request.app, holder.app);
  }
}
