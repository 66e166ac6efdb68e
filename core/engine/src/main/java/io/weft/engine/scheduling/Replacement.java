package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import io.weft.engine.state.Asks;
import io.weft.engine.state.InstanceGroup;
import io.weft.engine.state.InstanceSlot;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds room for one slot of a service until the slot's next instance, the successor, is granted.
 * The slot's present or last instance is its <i>holder</i>.
 *
 * <p>It holds up to two things:
 *
 * <ul>
 *   <li>What the holder has left free on its node. This is <i>kept</i>, and counts as allocated to
 *       the app.
 *   <li>A <i>target</i>: the node where the successor will go. That is the holder's node if
 *       possible, and otherwise the node where room comes free first. The target is <i>secured</i>
 *       once all the room is there. Until then the replacement <i>collects</i> room as containers
 *       end.
 * </ul>
 *
 * <p>For example, an instance of 2 GiB crashes on node A, and those 2 GiB are kept. A successor of
 * the same size is secured on A at once. A successor of 3 GiB needs 1 GiB more on A, or 3 GiB on
 * another node. Either way it needs 1 GiB of its queues' headroom.
 */
final class Replacement {
  /**
   * {@code onNode} and {@code inQueues} are what the successor needs there beyond the room that the
   * slot already has.
   */
  private record Target(
      SchedulerNode node, Resources onNode, Resources inQueues, boolean secured) {}

  final SchedulerApp app;
  private final SchedulerContext context;
  private SlotNeed need;
  private @Nullable PendingRequest request;
  private @Nullable SchedulerNode holderNode;
  private Resources keptOnHolderNode = Resources.NONE;
  private @Nullable Target target;
  private boolean preempted;
  private long collectsAtMillis = Long.MIN_VALUE;

  Replacement(SchedulerApp app, SchedulerContext context, SlotNeed need) {
    this.app = app;
    this.context = context;
    this.need = need;
    renewRequest();
  }

  SlotNeed need() {
    return need;
  }

  /**
   * The successor as a pending request. It is not among its app's requests, so it takes no turn in
   * a queue.
   */
  PendingRequest request() {
    return requireNonNull(request);
  }

  Resources keptOnHolderNode() {
    return keptOnHolderNode;
  }

  /** Whether there is a successor that still needs a secured target. */
  boolean isSeeking() {
    return request != null && !preempted && !isSecured();
  }

  boolean isSecured() {
    return target != null && target.secured();
  }

  @Nullable SchedulerNode securedNode() {
    return target != null && target.secured() ? target.node() : null;
  }

  /**
   * Whether the master has made no ask yet, because it stops the holder only once a target is
   * secured.
   */
  boolean isUnasked() {
    return isSeeking() && need.ask() == null && InstanceSlot.isStaying(need.holder());
  }

  /**
   * Whether an update has made the service larger than the master's open ask. The master is about
   * to withdraw that ask, so no instance may stop for it.
   */
  boolean hasOutgrownAsk() {
    Asks.Progress ask = need.ask();
    return ask != null
        && InstanceGroup.of(app.state, need.task())
            .map(InstanceGroup::service)
            // A plugin may round the cpus down.
            .filter(service -> !service.resources().fitsIn(ask.size().max(ask.ask().resources())))
            .isPresent();
  }

  /** Whether the holder or the target is on one of these nodes. */
  boolean concerns(Set<String> nodes) {
    return nodes.contains(need.holder().node())
        || (target != null && nodes.contains(target.node().id()));
  }

  /** The caller must call {@link #refresh} next. */
  void update(SlotNeed now) {
    SlotNeed before = need;
    need = now;
    preempted &= now.holder().id().equals(before.holder().id());
    if (!Objects.equals(now.successor(), before.successor())
        || !now.placement().equals(before.placement())) {
      renewRequest();
    }
  }

  /**
   * Works out again what is kept on the holder's node. A secured target moves to that node if it
   * can. Otherwise the target stays where it is, if its node still suits.
   */
  void refresh() {
    Target before = target;
    release();
    SchedulerNode node = context.nodes.find(need.holder().node());
    if (preempted) {
      return;
    }
    if (node != null && node.takesWork) {
      Resources left = need.entitled().minus(runningSize());
      keepOn(node, left.min(node.spare()).max(Resources.NONE));
    }
    if (before != null && request != null && before.node().fitsWhenEmpty(request.shape)) {
      if (!before.secured()) {
        setTarget(before.node(), false);
      } else if (holderNode == null || !secure(holderNode)) {
        secure(before.node());
      }
    }
  }

  /**
   * Secures the holder's node, or else the node where room is being collected, if all the room is
   * there.
   */
  boolean secureNearby() {
    SchedulerNode collecting = target == null ? null : target.node();
    return (holderNode != null && secure(holderNode)) || (collecting != null && secure(collecting));
  }

  /** Secures any node that has the room now. */
  boolean secureAnywhere(long nowMillis) {
    if (!isWithinLimits() || !request().mask.intersects(context.nodes.fitting())) {
      return false;
    }
    SchedulerNode node = choose(nowMillis);
    return node != null && secure(node);
  }

  /** Secures this node, if its free room and the app's limits allow the successor now. */
  boolean secure(SchedulerNode node) {
    boolean fits =
        shortfallOn(node).fitsIn(node.spare().minus(node.promised))
            && isWithinLimits()
            && suits(node);
    if (fits) {
      setTarget(node, true);
    }
    return fits;
  }

  /**
   * Keeps other requests off a node until enough of its tasks have ended. The node is chosen again
   * every {@link Reservations#DELAY_MILLIS}. Returns false if no node will ever have the room.
   */
  boolean collect(long nowMillis) {
    if (nowMillis < collectsAtMillis) {
      return target != null;
    }
    PendingRequest next = request();
    next.localityWaitSinceMillis = Math.min(next.localityWaitSinceMillis, nowMillis);
    releaseTarget();
    SchedulerNode node = null;
    if (holderNode != null
        && suits(holderNode)
        && shortfallOn(holderNode).fitsIn(Reservation.attainable(holderNode, context.state))) {
      node = holderNode;
    } else if (context.selector.locality(next, nowMillis) == NodeSelector.Locality.ANYWHERE) {
      node = context.reservations.bestNodeToCollectOn(next);
    }
    if (node != null) {
      setTarget(node, false);
    }
    collectsAtMillis = nowMillis + Reservations.DELAY_MILLIS;
    return node != null;
  }

  /** Gives up the target, and lets {@link #collect} choose another at once. */
  void stopCollecting() {
    releaseTarget();
    collectsAtMillis = Long.MIN_VALUE;
  }

  /**
   * Releases all that is held, and returns the node on which to grant the master's ask: the node
   * that placement would choose anyway, or else the target. Returns null if the ask cannot be
   * granted yet.
   */
  @Nullable SchedulerNode admit(long nowMillis) {
    boolean waitsForHolder = need.holder().exit() == null && need.holderLeavesFirst();
    if (need.ask() == null || target == null || !target.secured() || waitsForHolder) {
      return null;
    }
    SchedulerNode node = target.node();
    if (!suits(node)) {
      stopCollecting();
      return null;
    }
    release();
    return Objects.requireNonNullElse(choose(nowMillis), node);
  }

  /**
   * Tries to secure a target on the assumption that the running holder stops first. If this returns
   * true, the caller must stop the holder.
   */
  boolean secureInPlaceOfHolder(long nowMillis) {
    SlotNeed before = need;
    need =
        new SlotNeed(
            before.holder(),
            before.entitled(),
            before.successor(),
            before.placement(),
            before.serving(),
            before.ask(),
            true);
    boolean secured = secureNearby() || secureAnywhere(nowMillis);
    need = secured ? need : before;
    return secured;
  }

  /**
   * Gives the held room to a starved queue. The slot's ask then waits for its turn like any other.
   */
  void preempt() {
    preempted = true;
    release();
  }

  void close() {
    release();
    closeRequest();
  }

  private void release() {
    releaseTarget();
    if (holderNode != null) {
      keepOn(holderNode, Resources.NONE);
      holderNode = null;
    }
  }

  private @Nullable SchedulerNode choose(long nowMillis) {
    List<SchedulerNode> chosen = context.selector.choose(request(), nowMillis);
    context.selector.clearAntiAffinity();
    return chosen.isEmpty() ? null : chosen.get(0);
  }

  private boolean suits(SchedulerNode node) {
    PendingRequest next = request();
    return node.fitsWhenEmpty(next.shape)
        && (next.isExclusive()
            ? new AntiAffinity(next, context).allows(node)
            : InstanceConstraints.of(next, context).allows(node));
  }

  /** The slot may always use its own room again, even if the limits have shrunk since. */
  private boolean isWithinLimits() {
    Resources more = extraNeeded();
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

  /** What the successor needs beyond the room that is kept, or that the holder is going to free. */
  private Resources extraNeeded() {
    Resources own =
        keptOnHolderNode.plus(need.holderLeavesFirst() ? runningSize() : Resources.NONE);
    return request().shape.size().minus(own).max(Resources.NONE);
  }

  private Resources shortfallOn(SchedulerNode node) {
    return node.equals(holderNode) ? extraNeeded() : request().shape.size();
  }

  private void keepOn(SchedulerNode node, Resources amount) {
    Resources change = amount.minus(keptOnHolderNode);
    holderNode = node;
    keptOnHolderNode = amount;
    if (!change.equals(Resources.NONE)) {
      hold(node, change, true);
      app.kept = app.kept.plus(change);
      context.apps.refresh(app);
    }
  }

  private void setTarget(SchedulerNode node, boolean secured) {
    releaseTarget();
    target = new Target(node, shortfallOn(node), extraNeeded(), secured);
    holdTarget(target, 1);
  }

  private void releaseTarget() {
    if (target != null) {
      holdTarget(target, -1);
      target = null;
    }
  }

  private void holdTarget(Target held, int sign) {
    hold(held.node(), held.onNode().times(sign), held.secured());
    app.queue.upwards.forEach(queue -> queue.held.add(held.inQueues().times(sign), held.secured()));
    context.queues.reposition(app.queue);
  }

  private void hold(SchedulerNode node, Resources amount, boolean secured) {
    node.held.add(amount, secured);
    context.reservations.onNodeChanged(node);
  }

  private void renewRequest() {
    closeRequest();
    Shape shape = need.successor();
    request = shape == null ? null : new PendingRequest(this, shape, context.shapes.acquire(shape));
  }

  private void closeRequest() {
    if (request != null) {
      request.open = false;
      context.shapes.release(request.shape);
    }
  }
}
