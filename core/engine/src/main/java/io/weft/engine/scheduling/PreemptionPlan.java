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
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One plan of who gives way to whom.
 *
 * <p>A queue gains only within its fair share, and loses only while it is above it, on every level
 * up to where the two meet. So what one has gained, the other can never take back. A container is
 * taken only together with all the others that it takes to make an ask fit.
 */
final class PreemptionPlan {
  private static final int MAX_CLAIMS = 1000;

  final List<PreemptionTarget> targets = new ArrayList<>();
  final Set<Victim> taken = new LinkedHashSet<>();

  /** How each queue's and each room's allocation changes if the plan is carried out. */
  private final Map<SchedulerQueue, Resources> queueChanges = new HashMap<>();

  private final Map<SchedulerNode, Resources> roomChanges = new HashMap<>();
  private final Map<SchedulerQueue.Member, Resources> userGains = new HashMap<>();
  private final Map<SchedulerNode, List<Victim>> victimsByRoom = new HashMap<>();
  private final List<Victim> victims = new ArrayList<>();
  private final List<SchedulerNode> reserved;
  private final Map<SchedulerQueue, Starvation.Entitlement> starved;
  private final Standing standing;

  /** The cluster as the plan finds it. */
  record Standing(
      QueueTree queues,
      SchedulerNodes rooms,
      FairShares shares,
      BiFunction<SchedulerQueue, Resources, Resources> compared) {
    boolean isWithinShare(SchedulerQueue queue, Resources amount) {
      return compared.apply(queue, amount).fitsIn(shares.of(queue));
    }
  }

  /** What is free in {@code reserved} costs no victim. */
  PreemptionPlan(
      Standing standing,
      Map<SchedulerQueue, Starvation.Entitlement> starved,
      List<SchedulerNode> reserved) {
    this.standing = standing;
    this.starved = starved;
    this.reserved = reserved;
  }

  /**
   * Finding the candidates is the dear part, and most reviews need none. They come in the order in
   * which they may be taken.
   */
  void plan(List<PendingRequest> requests, Supplier<List<Victim>> candidates) {
    if (requests.stream().anyMatch(request -> needyQueue(request) != null)) {
      victims.addAll(candidates.get());
      victims.forEach(
          victim ->
              victimsByRoom.computeIfAbsent(victim.room(), node -> new ArrayList<>()).add(victim));
      requests.forEach(this::planFor);
    }
  }

  /** Claims as much for a want as its queue is entitled to. */
  private void planFor(PendingRequest request) {
    AntiAffinity others = new AntiAffinity(request, standing.rooms());
    long left = request.left();
    SchedulerQueue needy = needyQueue(request);
    for (Search search = new Search(request, others);
        needy != null && left > 0 && targets.size() < MAX_CLAIMS;
        needy = needyQueue(request)) {
      List<SchedulerNode> seats = new ArrayList<>();
      List<Victim> fallen = new ArrayList<>();
      while (seats.size() < request.members()) {
        SchedulerNode seat = search.next(needy, fallen);
        if (seat == null) {
          seats.forEach(node -> seat(request, node, -1));
          fallen.forEach(this::spare);
          return;
        }
        seats.add(seat);
        others.add(seat);
        seat(request, seat, 1);
      }
      targets.add(new PreemptionTarget(request, seats));
      left -= request.members();
    }
  }

  /** The lowest of its queues that is starved and would still be within its entitlement. */
  private @Nullable SchedulerQueue needyQueue(PendingRequest request) {
    Resources gain = request.shape.size().times(request.members());
    SchedulerQueue.Member user = request.app.queue.member(request.app.user());
    if (!standing
        .queues()
        .isWithinUserLimit(
            request.app.queue, user.name, userGains.getOrDefault(user, Resources.NONE))) {
      return null;
    }
    for (SchedulerQueue queue : request.app.queue.upwards) {
      Resources after = held(queue).plus(gain);
      Starvation.Entitlement entitled = starved.get(queue);
      if (!standing.isWithinShare(queue, after)) {
        return null;
      }
      Resources compared = standing.compared().apply(queue, after);
      if (entitled != null
          && ((entitled.guarantee() && Starvation.isWithin(compared, queue.rules.guarantee()))
              || compared.fitsIn(standing.shares().of(queue).times(entitled.part())))) {
        return queue;
      }
    }
    return null;
  }

  private boolean mayTake(Victim victim, PendingRequest request, SchedulerQueue needy) {
    if (taken.contains(victim) || victim.cost() == Victim.Cost.STOPPING) {
      return !taken.contains(victim);
    }
    SchedulerQueue meeting =
        victim.queue().upwards.stream().filter(needy.upwards::contains).findFirst().orElseThrow();
    List<SchedulerQueue> losing =
        victim.queue().upwards.subList(0, victim.queue().upwards.indexOf(meeting));
    List<SchedulerQueue> gaining = needy.upwards.subList(0, needy.upwards.indexOf(meeting));
    return !losing.isEmpty()
        && !gaining.isEmpty()
        && losing.stream().noneMatch(queue -> standing.isWithinShare(queue, held(queue)))
        && gaining.stream()
            .allMatch(
                queue -> standing.isWithinShare(queue, held(queue).plus(request.shape.size())));
  }

  private boolean fits(PendingRequest request, SchedulerNode node) {
    Resources size = request.shape.size();
    return size.fitsIn(node.spare().minus(roomChanges.getOrDefault(node, Resources.NONE)))
        && request.app.queue.upwards.stream()
            .allMatch(
                queue ->
                    queue
                        .rules
                        .maximum()
                        .map(maximum -> size.fitsIn(maximum.minus(held(queue))))
                        .orElse(true));
  }

  private Resources held(SchedulerQueue queue) {
    return queue.allocated().plus(queueChanges.getOrDefault(queue, Resources.NONE));
  }

  private void seat(PendingRequest request, SchedulerNode node, int sign) {
    Resources size = request.shape.size().times(sign);
    change(request.app.queue, node, size);
    userGains.merge(request.app.queue.member(request.app.user()), size, Resources::plus);
  }

  private void take(Victim victim) {
    taken.add(victim);
    change(victim.queue(), victim.room(), victim.size().times(-1));
  }

  private void spare(Victim victim) {
    taken.remove(victim);
    change(victim.queue(), victim.room(), victim.size());
  }

  private void change(SchedulerQueue leaf, SchedulerNode node, Resources amount) {
    leaf.upwards.forEach(queue -> queueChanges.merge(queue, amount, Resources::plus));
    roomChanges.merge(node, amount, Resources::plus);
  }

  /** Walks once through the victims for one want, each dearer cost opening the nodes anew. */
  private final class Search {
    private final PendingRequest request;
    private final AntiAffinity others;
    private final Deque<SchedulerNode> leftovers = new ArrayDeque<>(reserved);
    private final Map<SchedulerNode, Victim.Cost> hopeless = new HashMap<>();
    private int position;

    Search(PendingRequest request, AntiAffinity others) {
      this.request = request;
      this.others = others;
      roomChanges.keySet().stream().sorted(SchedulerNode::emptiestFirst).forEach(leftovers::add);
    }

    /** A room for one more member. Whoever has to go for it is added to {@code fallen}. */
    @Nullable SchedulerNode next(SchedulerQueue needy, List<Victim> fallen) {
      for (; !leftovers.isEmpty(); leftovers.pop()) {
        if (isSuitable(leftovers.element(), needy) && fits(request, leftovers.element())) {
          return leftovers.element();
        }
      }
      for (; position < victims.size(); position++) {
        Victim first = victims.get(position);
        SchedulerNode node = first.room();
        if (hopeless.get(node) != first.cost()
            && isSuitable(node, needy)
            && mayTake(first, request, needy)) {
          if (clear(node, first.cost(), needy, fallen)) {
            leftovers.push(node);
            return node;
          }
          hopeless.put(node, first.cost());
        }
      }
      return null;
    }

    /** A queue gains nothing by breaking a reservation of its own. */
    private boolean isSuitable(SchedulerNode node, SchedulerQueue needy) {
      PendingRequest holder = node.reservation == null ? request : node.reservation.request;
      return node.couldTake(request.shape)
          && others.allow(node)
          && (holder.equals(request) || !holder.app.queue.upwards.contains(needy));
    }

    private boolean clear(
        SchedulerNode node, Victim.Cost dearest, SchedulerQueue needy, List<Victim> fallen) {
      List<Victim> tried = new ArrayList<>();
      for (Victim victim : requireNonNull(victimsByRoom.get(node))) {
        if (victim.cost().compareTo(dearest) > 0 || fits(request, node)) {
          break;
        }
        if (mayTake(victim, request, needy)) {
          take(victim);
          tried.add(victim);
        }
      }
      boolean cleared = fits(request, node);
      // A later victim may have made an earlier one needless.
      for (int index = tried.size() - 1; index >= 0; index--) {
        spare(tried.get(index));
        if (cleared && !fits(request, node)) {
          take(tried.get(index));
          fallen.add(tried.get(index));
        }
      }
      return cleared;
    }
  }
}
