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

/** Keeps a large ask from starving while smaller ones keep taking the room that comes free. */
final class Reservations {
  /** Most asks get room by themselves soon, and a reservation leaves some idle. */
  static final long PATIENCE_MILLIS = 1000;

  private static final int MAX_RESERVATIONS = 100;
  private static final int NODES_PER_RESERVATION = 10;
  private static final int CANDIDATES = 16;

  private final Set<Reservation> all = new LinkedHashSet<>();
  private final ClusterState state;
  private final SchedulerNodes nodes;

  /**
   * No holder's app has a lower one. It saves looking at each for every ask that is passed over.
   */
  private int lowestPriority = Integer.MAX_VALUE;

  Reservations(ClusterState state, SchedulerNodes nodes) {
    this.state = state;
    this.nodes = nodes;
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  /** A copy, oldest first. */
  List<Reservation> all() {
    return List.copyOf(all);
  }

  /**
   * Notes that another is about to be served out of turn. Returns whether that made a reservation.
   */
  boolean passOver(PendingRequest request, long nowMillis) {
    request.reservesAtMillis = Math.min(request.reservesAtMillis, nowMillis + PATIENCE_MILLIS);
    // Every ask may have one. A second and more are for a cluster that has nodes to spare.
    int most =
        request.reservations == 0
            ? MAX_RESERVATIONS
            : Math.min(MAX_RESERVATIONS, nodes.count() / NODES_PER_RESERVATION) / 2;
    if (nowMillis < request.reservesAtMillis
        || all.size() >= most
        || (long) request.reservations * request.members() >= request.left()) {
      return false;
    }
    List<SchedulerNode> chosen = choose(request, node -> node.reservation == null);
    if (chosen.isEmpty()) {
      request.reservesAtMillis = nowMillis + PATIENCE_MILLIS;
      return false;
    }
    reserve(request, chosen);
    return true;
  }

  /**
   * Lets a want take over the nodes that are reserved for lower priorities. Returns whether it did.
   */
  boolean displaceFor(PendingRequest request) {
    if (request.reservations > 0
        || (request.app.priority() <= lowestPriority && request.app.requests.size() == 1)
        || all.stream()
            .noneMatch(
                each ->
                    outranks(request, each.request)
                        && each.nodes.stream().anyMatch(node -> node.couldTake(request.shape)))) {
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
  @Nullable SchedulerNode bestToCollectIn(PendingRequest request) {
    List<SchedulerNode> chosen = choose(request, node -> true);
    return chosen.isEmpty() ? null : chosen.get(0);
  }

  /** Call it when a container has come to a room or left it. */
  void replan(Reservation reservation) {
    if (reservation.plan()) {
      reservation.nodes.forEach(nodes::reindex);
    } else {
      cancel(reservation);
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
        new Reservation(request, chosen, request.isExclusive() ? 1 : request.members(), state);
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
   * The emptiest nodes that could meet it. A gang takes twice as many, since it may use any part of
   * them.
   */
  private List<SchedulerNode> choose(PendingRequest request, Predicate<SchedulerNode> vacant) {
    AntiAffinity others = new AntiAffinity(request, nodes);
    int enough = request.members() == 1 ? CANDIDATES : 2 * request.members();
    List<SchedulerNode> chosen = new ArrayList<>();
    int[] seats = {0};
    nodes.visit(
        null,
        node -> {
          int its =
              node.couldTake(request.shape) && vacant.test(node) && others.allow(node)
                  ? request.shape.timesIn(Reservation.attainable(node, state))
                  : 0;
          if (its > 0) {
            chosen.add(node);
            others.add(node);
            seats[0] += request.isExclusive() ? 1 : Math.min(its, request.members());
          }
          return seats[0] < enough;
        });
    if (seats[0] < request.members()) {
      return List.of();
    }
    return request.members() > 1
        ? chosen
        : List.of(
            Collections.min(chosen, Comparator.comparingDouble(node -> shortfall(request, node))));
  }

  private static double shortfall(PendingRequest request, SchedulerNode node) {
    return request
        .shape
        .size()
        .minus(node.unclaimed())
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
