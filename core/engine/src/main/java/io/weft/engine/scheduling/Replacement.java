package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import io.weft.engine.state.InstanceSlot;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds room for one slot of a service until its next instance is granted.
 *
 * <p>Its <i>home</i> is what the slot's last instance has left free on its node. That counts as
 * allocated to the app. Its <i>seat</i> is where the next instance will go: at home if it can, and
 * otherwise wherever room comes free first.
 */
final class Replacement {
  /** {@code onNode} and {@code inQueues} are what it takes beyond the slot's own room. */
  private record Seat(SchedulerNode room, Resources onNode, Resources inQueues, boolean certain) {}

  final SchedulerApp app;
  private final SchedulerContext context;
  private SlotNeed need;
  private @Nullable PendingRequest request;
  private @Nullable SchedulerNode home;
  private Resources keptAtHome = Resources.NONE;
  private @Nullable Seat seat;
  private boolean preempted;
  private long collectsAtMillis = Long.MIN_VALUE;

  Replacement(SchedulerApp app, SchedulerContext context, SlotNeed need) {
    this.app = app;
    this.context = context;
    this.need = need;
    renewWant();
  }

  SlotNeed need() {
    return need;
  }

  /** Stands for the next instance in placement. It is in no line. */
  PendingRequest request() {
    return requireNonNull(request);
  }

  Resources keptAtHome() {
    return keptAtHome;
  }

  boolean isSeeking() {
    return request != null && !preempted && !isCertain();
  }

  boolean isCertain() {
    return seat != null && seat.certain();
  }

  /** Whether the master waits for a seat before it stops the holder, and so has made no ask. */
  boolean isUnasked() {
    return isSeeking() && need.ask() == null && InstanceSlot.isStaying(need.holder());
  }

  /** Whether it holds room on one of these nodes, or could. */
  boolean concerns(Set<String> nodes) {
    return nodes.contains(need.holder().node())
        || (seat != null && nodes.contains(seat.room().id()));
  }

  /** Call {@link #keep} next. */
  void update(SlotNeed now) {
    SlotNeed before = need;
    need = now;
    preempted &= now.holder().id().equals(before.holder().id());
    if (!Objects.equals(now.successor(), before.successor())
        || !now.placement().equals(before.placement())) {
      renewWant();
    }
  }

  /**
   * Works out its home anew, and moves its seat there if it can. Otherwise it stays if it still
   * suits.
   */
  void keep() {
    Seat before = seat;
    release();
    SchedulerNode node = context.nodes.find(need.holder().node());
    if (preempted) {
      return;
    }
    if (node != null && node.takesWork) {
      Resources left = need.entitled().minus(runningSize());
      setHome(node, left.min(node.spare()).max(Resources.NONE));
    }
    if (before != null && request != null && before.room().couldTake(request.shape)) {
      if (!before.certain()) {
        take(before.room(), false);
      } else if (home == null || !secure(home)) {
        secure(before.room());
      }
    }
  }

  /** Takes a seat at home or where it has been collecting, if all the room is there now. */
  boolean secureNearby() {
    SchedulerNode collecting = seat == null ? null : seat.room();
    return (home != null && secure(home)) || (collecting != null && secure(collecting));
  }

  /** Takes a seat on any node that has the room now. */
  boolean secureAnywhere(long nowMillis) {
    if (!isWithinLimits() || !request().mask.intersects(context.nodes.fitting())) {
      return false;
    }
    SchedulerNode node = choose(nowMillis);
    return node != null && secure(node);
  }

  /** Takes a seat in this room, if the room and the app's limits allow the next instance now. */
  boolean secure(SchedulerNode node) {
    boolean fits =
        shortfallIn(node).fitsIn(node.spare().minus(node.claimed))
            && isWithinLimits()
            && suits(node);
    if (fits) {
      take(node, true);
    }
    return fits;
  }

  /**
   * Keeps others off a node until enough of its tasks have ended. Returns false if no node will
   * ever have the room.
   */
  boolean collect(long nowMillis) {
    if (nowMillis < collectsAtMillis) {
      return seat != null;
    }
    PendingRequest next = request();
    next.holdingOutSinceMillis = Math.min(next.holdingOutSinceMillis, nowMillis);
    leaveSeat();
    SchedulerNode node = null;
    if (home != null
        && suits(home)
        && shortfallIn(home).fitsIn(Reservation.attainable(home, context.state))) {
      node = home;
    } else if (context.selector.reach(next, nowMillis) == NodeSelector.Reach.ANYWHERE) {
      node = context.reservations.bestToCollectIn(next);
    }
    if (node != null) {
      take(node, false);
    }
    collectsAtMillis = nowMillis + Reservations.PATIENCE_MILLIS;
    return node != null;
  }

  /** Gives up a seat that it has only been collecting. */
  void stopCollecting() {
    leaveSeat();
    collectsAtMillis = Long.MIN_VALUE;
  }

  /**
   * Lets go of its room, and returns where the master's ask is to be granted. That is where
   * placement would put it anyway, or else its seat. Returns null if it cannot be granted yet.
   */
  @Nullable SchedulerNode admit(long nowMillis) {
    boolean waitsForHolder = need.holder().exit() == null && need.holderLeavesFirst();
    if (need.ask() == null || seat == null || !seat.certain() || waitsForHolder) {
      return null;
    }
    SchedulerNode node = seat.room();
    if (!suits(node)) {
      stopCollecting();
      return null;
    }
    release();
    return Objects.requireNonNullElse(choose(nowMillis), node);
  }

  /**
   * Whether the next instance would be certain of a seat if the holder, which stays, left first.
   */
  boolean secureInPlaceOfHolder(long nowMillis) {
    SlotNeed before = need;
    need =
        new SlotNeed(
            before.holder(),
            before.entitled(),
            before.successor(),
            before.placement(),
            before.ask(),
            true);
    boolean secured = secureNearby() || secureAnywhere(nowMillis);
    need = secured ? need : before;
    return secured;
  }

  /** Gives its room to a starved queue. The slot then waits in line like any other. */
  void preempt() {
    preempted = true;
    release();
  }

  void close() {
    release();
    dropWant();
  }

  private void release() {
    leaveSeat();
    if (home != null) {
      setHome(home, Resources.NONE);
      home = null;
    }
  }

  private @Nullable SchedulerNode choose(long nowMillis) {
    List<SchedulerNode> chosen = context.selector.choose(request(), nowMillis);
    context.selector.forgetNeighbours();
    return chosen.isEmpty() ? null : chosen.get(0);
  }

  private boolean suits(SchedulerNode node) {
    PendingRequest next = request();
    return node.couldTake(next.shape)
        && (!next.isExclusive() || new AntiAffinity(next, context.nodes).allow(node));
  }

  /** The slot's own room is its to use again, whatever the limits are by now. */
  private boolean isWithinLimits() {
    Resources more = beyondOwnRoom();
    for (SchedulerQueue queue : app.queue.upwards) {
      Resources headroom = queue.headroom();
      if (headroom != null && !more.fitsIn(headroom.plus(queue.held.awaited))) {
        return false;
      }
    }
    return (need.holderLeavesFirst() && !need.grows())
        || context.queues.isWithinUserLimit(app.queue, app.user(), Resources.NONE);
  }

  private Resources runningSize() {
    return need.holder().exit() == null
        ? context.policy.counted(need.holder().resources())
        : Resources.NONE;
  }

  private Resources beyondOwnRoom() {
    Resources own = keptAtHome.plus(need.holderLeavesFirst() ? runningSize() : Resources.NONE);
    return request().shape.size().minus(own).max(Resources.NONE);
  }

  private Resources shortfallIn(SchedulerNode node) {
    return node.equals(home) ? beyondOwnRoom() : request().shape.size();
  }

  private void setHome(SchedulerNode node, Resources amount) {
    Resources change = amount.minus(keptAtHome);
    home = node;
    keptAtHome = amount;
    if (!change.equals(Resources.NONE)) {
      hold(node, change, true);
      app.kept = app.kept.plus(change);
      context.apps.read(app);
    }
  }

  private void take(SchedulerNode node, boolean certain) {
    leaveSeat();
    seat = new Seat(node, shortfallIn(node), beyondOwnRoom(), certain);
    book(seat, 1);
  }

  private void leaveSeat() {
    if (seat != null) {
      book(seat, -1);
      seat = null;
    }
  }

  private void book(Seat taken, int sign) {
    hold(taken.room(), taken.onNode().times(sign), taken.certain());
    app.queue.upwards.forEach(
        queue -> queue.held.add(taken.inQueues().times(sign), taken.certain()));
    context.queues.reposition(app.queue);
  }

  private void hold(SchedulerNode node, Resources amount, boolean certain) {
    node.held.add(amount, certain);
    context.nodes.reindex(node);
    if (node.reservation != null) {
      context.reservations.replan(node.reservation);
    }
  }

  private void renewWant() {
    dropWant();
    Shape shape = need.successor();
    request = shape == null ? null : new PendingRequest(this, shape, context.shapes.acquire(shape));
  }

  private void dropWant() {
    if (request != null) {
      request.open = false;
      context.shapes.release(request.shape);
    }
  }
}
