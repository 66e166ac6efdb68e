package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Works out which containers to preempt, and for which pending requests. Making a plan changes
 * nothing; {@link Preemptor} carries it out.
 *
 * <p>A queue gains only within its fair share, and loses only while it is above its fair share.
 * This holds on every level up to the two queues' common ancestor, so the loser can never preempt
 * the room back. A victim is taken only together with all the others that are needed to make a
 * request fit.
 *
 * <p>For example, queues A and B each have a share of 5 GiB. A runs ten tasks of 1 GiB, and B waits
 * for two containers of 3 GiB. The plan takes three of A's tasks from one node. It takes no more,
 * since a second container would put B above its share.
 */
final class PreemptionPlan {
  private static final int MAX_TARGETS = 1000;

  final List<PreemptionTarget> targets = new ArrayList<>();
  final Set<Victim> taken = new LinkedHashSet<>();

  /** How each queue's and each node's allocation changes if the plan is carried out. */
  private final Map<SchedulerQueue, Resources> queueChanges = new HashMap<>();

  private final Map<SchedulerNode, Resources> nodeChanges = new HashMap<>();
  private final Map<SchedulerQueue.QueueUser, Resources> userGains = new HashMap<>();
  private final Map<SchedulerNode, List<Victim>> victimsByNode = new HashMap<>();
  private final List<Victim> victims = new ArrayList<>();

  /** The nodes that have a reservation. What is free on them can be had without a victim. */
  private final List<SchedulerNode> reserved;

  private final Map<SchedulerQueue, Starvation.Entitlement> starved;
  private final SchedulerContext context;
  private final FairShares shares;

  PreemptionPlan(
      SchedulerContext context,
      FairShares shares,
      Map<SchedulerQueue, Starvation.Entitlement> starved) {
    this.context = context;
    this.shares = shares;
    this.starved = starved;
    this.reserved =
        context.reservations.all().stream().flatMap(each -> each.nodes.stream()).toList();
  }

  /**
   * The supplier gives the possible victims, in the order in which they may be taken. Finding them
   * is the costly part, and most reviews need none.
   */
  void plan(List<PendingRequest> requests, Supplier<List<Victim>> candidates) {
    if (requests.stream().anyMatch(request -> starvedQueueOf(request) != null)) {
      victims.addAll(candidates.get());
      victims.forEach(
          victim ->
              victimsByNode.computeIfAbsent(victim.node(), node -> new ArrayList<>()).add(victim));
      requests.forEach(this::planFor);
    }
  }

  /** Plans as many of a request's containers as its queue is entitled to. */
  private void planFor(PendingRequest request) {
    AntiAffinity antiAffinity = new AntiAffinity(request, context);
    long left = request.left();
    SchedulerQueue starvedQueue = starvedQueueOf(request);
    for (Search search = new Search(request, antiAffinity);
        starvedQueue != null && left > 0 && targets.size() < MAX_TARGETS;
        starvedQueue = starvedQueueOf(request)) {
      List<SchedulerNode> nodes = new ArrayList<>();
      List<Victim> gangVictims = new ArrayList<>();
      while (nodes.size() < request.gangSize()) {
        SchedulerNode next = search.next(starvedQueue, gangVictims);
        if (next == null) {
          nodes.forEach(node -> assign(request, node, -1));
          gangVictims.forEach(this::spare);
          return;
        }
        nodes.add(next);
        antiAffinity.add(next);
        assign(request, next, 1);
      }
      targets.add(new PreemptionTarget(request, nodes));
      left -= request.gangSize();
    }
  }

  /**
   * The lowest queue above a request that is starved, and that would still be within its
   * entitlement after the grant. Null if the request may not preempt.
   */
  private @Nullable SchedulerQueue starvedQueueOf(PendingRequest request) {
    Resources gain = request.shape.size().times(request.gangSize());
    SchedulerQueue.QueueUser user = request.app.queue.queueUser(request.app.user());
    if (!context.queues.isWithinUserLimit(
        request.app.queue, user.name, userGains.getOrDefault(user, Resources.NONE))) {
      return null;
    }
    for (SchedulerQueue queue : request.app.queue.upwards) {
      Resources after = allocatedAfter(queue).plus(gain);
      Starvation.Entitlement entitled = starved.get(queue);
      if (!shares.isWithinShare(queue, after)) {
        return null;
      }
      Resources counted = shares.counted(queue, after);
      if (entitled != null
          && ((entitled.guarantee() && Starvation.isWithin(counted, queue.rules.guarantee()))
              || counted.fitsIn(shares.of(queue).times(entitled.part())))) {
        return queue;
      }
    }
    return null;
  }

  private boolean mayTake(Victim victim, PendingRequest request, SchedulerQueue starvedQueue) {
    if (taken.contains(victim) || victim.cost() == Victim.Cost.STOPPING) {
      return !taken.contains(victim);
    }
    SchedulerQueue commonAncestor =
        victim.queue().upwards.stream()
            .filter(starvedQueue.upwards::contains)
            .findFirst()
            .orElseThrow();
    List<SchedulerQueue> losing =
        victim.queue().upwards.subList(0, victim.queue().upwards.indexOf(commonAncestor));
    List<SchedulerQueue> gaining =
        starvedQueue.upwards.subList(0, starvedQueue.upwards.indexOf(commonAncestor));
    return !losing.isEmpty()
        && !gaining.isEmpty()
        && losing.stream().noneMatch(queue -> shares.isWithinShare(queue, allocatedAfter(queue)))
        && gaining.stream()
            .allMatch(
                queue ->
                    shares.isWithinShare(queue, allocatedAfter(queue).plus(request.shape.size())));
  }

  private boolean fits(PendingRequest request, SchedulerNode node) {
    Resources size = request.shape.size();
    return size.fitsIn(node.spare().minus(nodeChanges.getOrDefault(node, Resources.NONE)))
        && request.app.queue.upwards.stream()
            .allMatch(
                queue ->
                    queue
                        .rules
                        .maximum()
                        .map(maximum -> size.fitsIn(maximum.minus(allocatedAfter(queue))))
                        .orElse(true));
  }

  private Resources allocatedAfter(SchedulerQueue queue) {
    return queue.allocated().plus(queueChanges.getOrDefault(queue, Resources.NONE));
  }

  /** Counts one of the request's containers on a node. A sign of -1 undoes that. */
  private void assign(PendingRequest request, SchedulerNode node, int sign) {
    Resources size = request.shape.size().times(sign);
    change(request.app.queue, node, size);
    userGains.merge(request.app.queue.queueUser(request.app.user()), size, Resources::plus);
  }

  private void take(Victim victim) {
    taken.add(victim);
    change(victim.queue(), victim.node(), victim.size().times(-1));
  }

  private void spare(Victim victim) {
    taken.remove(victim);
    change(victim.queue(), victim.node(), victim.size());
  }

  private void change(SchedulerQueue leaf, SchedulerNode node, Resources amount) {
    leaf.upwards.forEach(queue -> queueChanges.merge(queue, amount, Resources::plus));
    nodeChanges.merge(node, amount, Resources::plus);
  }

  /**
   * Finds nodes for one request, in a single pass over the victims from the cheapest. A node where
   * the cheap victims do not suffice is tried again when the pass reaches the next higher cost.
   */
  private final class Search {
    private final PendingRequest request;
    private final AntiAffinity antiAffinity;

    /**
     * Tried before any victim is taken: reserved nodes, and nodes that the plan has changed
     * already.
     */
    private final Deque<SchedulerNode> nodesWithRoom = new ArrayDeque<>(reserved);

    private final Map<SchedulerNode, Victim.Cost> failedAtCost = new HashMap<>();
    private int position;

    Search(PendingRequest request, AntiAffinity antiAffinity) {
      this.request = request;
      this.antiAffinity = antiAffinity;
      nodeChanges.keySet().stream()
          .sorted(SchedulerNode::emptiestFirst)
          .forEach(nodesWithRoom::add);
    }

    /**
     * Returns a node for one more container, or null. The victims that this takes are added to
     * {@code gangVictims}, so that they can be spared if the rest of the gang finds no room.
     */
    @Nullable SchedulerNode next(SchedulerQueue starvedQueue, List<Victim> gangVictims) {
      for (; !nodesWithRoom.isEmpty(); nodesWithRoom.pop()) {
        if (isSuitable(nodesWithRoom.element(), starvedQueue)
            && fits(request, nodesWithRoom.element())) {
          return nodesWithRoom.element();
        }
      }
      for (; position < victims.size(); position++) {
        Victim first = victims.get(position);
        SchedulerNode node = first.node();
        if (failedAtCost.get(node) != first.cost()
            && isSuitable(node, starvedQueue)
            && mayTake(first, request, starvedQueue)) {
          if (makeRoom(node, first.cost(), starvedQueue, gangVictims)) {
            nodesWithRoom.push(node);
            return node;
          }
          failedAtCost.put(node, first.cost());
        }
      }
      return null;
    }

    /** A queue gains nothing by breaking a reservation of its own. */
    private boolean isSuitable(SchedulerNode node, SchedulerQueue starvedQueue) {
      PendingRequest reserver = node.reservation == null ? request : node.reservation.request;
      return node.fitsWhenEmpty(request.shape)
          && antiAffinity.allows(node)
          && (reserver.equals(request) || !reserver.app.queue.upwards.contains(starvedQueue));
    }

    /**
     * Takes victims on a node, up to {@code maxCost}, until the request fits. Returns whether it
     * fits.
     */
    private boolean makeRoom(
        SchedulerNode node,
        Victim.Cost maxCost,
        SchedulerQueue starvedQueue,
        List<Victim> gangVictims) {
      List<Victim> tried = new ArrayList<>();
      for (Victim victim : requireNonNull(victimsByNode.get(node))) {
        if (victim.cost().compareTo(maxCost) > 0 || fits(request, node)) {
          break;
        }
        if (mayTake(victim, request, starvedQueue)) {
          take(victim);
          tried.add(victim);
        }
      }
      boolean madeRoom = fits(request, node);
      // Spare every victim if the request still does not fit. Otherwise spare those that the
      // other victims have made needless.
      for (int index = tried.size() - 1; index >= 0; index--) {
        spare(tried.get(index));
        if (madeRoom && !fits(request, node)) {
          take(tried.get(index));
          gangVictims.add(tried.get(index));
        }
      }
      return madeRoom;
    }
  }
}
