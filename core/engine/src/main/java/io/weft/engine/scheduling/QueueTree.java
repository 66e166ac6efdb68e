package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.engine.state.App;
import io.weft.protocol.report.QueueReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tree of queues, which finds the pending request whose turn it is.
 *
 * <p>Each queue keeps its children, apps or queues, in a {@link MaskTree} in the order of the
 * policy's ranks. A child's mask has the shapes that it requests and that its limits allow. To find
 * the next request, {@link #first(Mask)} walks down from the root, and at each level takes the best
 * ranked child that requests one of the given shapes. A change to an app repositions only that app
 * and its ancestors, so nothing is ever sorted.
 */
final class QueueTree {
  final SchedulerQueue root = new SchedulerQueue(QueueInfo.ROOT, null, 0);
  private final Map<String, SchedulerQueue> byPath = new HashMap<>(Map.of(QueueInfo.ROOT, root));

  /**
   * The queues whose children have changed, so that the policy must be asked for their rules again.
   */
  private final Set<SchedulerQueue> stale = new LinkedHashSet<>(List.of(root));

  private final GuardedPolicy policy;
  private final Shapes shapes;
  private long queuesMade;

  QueueTree(GuardedPolicy policy, Shapes shapes) {
    this.policy = policy;
    this.shapes = shapes;
    policy.queues().forEach(this::findOrCreate);
    root.downwards().forEach(queue -> queue.declared = true);
  }

  Optional<SchedulerQueue> find(String path) {
    return Optional.ofNullable(byPath.get(path));
  }

  FairShares fairShares() {
    return new FairShares(root, policy);
  }

  /** A report of each queue, parents first. */
  List<QueueReport> reports() {
    FairShares shares = fairShares();
    return root.downwards().map(queue -> report(queue, shares)).toList();
  }

  SchedulerApp add(App state) {
    SchedulerApp app = new SchedulerApp(state, findOrCreate(state.queue()));
    app.queueUser.apps.add(app);
    return app;
  }

  /** Also removes the queues that were created on demand and are left empty. */
  void remove(SchedulerApp app) {
    addUsage(app, -1);
    app.usage.clear();
    app.queue.candidates.remove(app);
    app.mask = Mask.NONE;
    app.queueUser.apps.remove(app);
    if (app.queueUser.apps.isEmpty()) {
      app.queue.users.remove(app.user());
      app.queue.heldBack.remove(app.user());
    }
    reposition(app.queue);
    for (SchedulerQueue queue : app.queue.upwards) {
      if (queue.parent != null
          && !queue.declared
          && queue.users.isEmpty()
          && queue.children.isEmpty()) {
        queue.parent.children.remove(queue.path());
        byPath.remove(queue.path());
        stale.remove(queue);
        stale.add(queue.parent);
      }
    }
  }

  void recount(SchedulerApp app) {
    addUsage(app, -1);
    app.count();
    addUsage(app, 1);
  }

  /** Call this after any change to an app. */
  void reposition(SchedulerApp app) {
    reinsert(app);
    reposition(app.queue);
  }

  void reposition(SchedulerQueue leaf) {
    if (!leaf.heldBack.isEmpty()) {
      releaseUsersWithinLimit(leaf);
    }
    for (SchedulerQueue queue = leaf; queue != null; queue = queue.parent) {
      reinsert(queue);
    }
  }

  /** Asks the policy for whatever rules and ranks are out of date. */
  void applyRules(Resources cluster) {
    boolean resized = !cluster.equals(root.cluster);
    if (resized) {
      stale.clear();
      stale.add(root);
    }
    while (!stale.isEmpty()) {
      SchedulerQueue top = stale.iterator().next();
      applyRules(top, cluster, resized);
      reposition(top);
    }
  }

  /** The first request in turn that has one of these shapes and is within all limits, or null. */
  @Nullable PendingRequest first(Mask among) {
    while (root.mask.intersects(among)) {
      PendingRequest request = first(root, among);
      if (isWithinUserLimit(request.app.queue, request.app.user(), Resources.NONE)) {
        return request;
      }
      // A user's limit moves with every grant in the queue, so the masks leave it out. It is
      // checked here, when the user's turn has come.
      request.app.heldBack = true;
      request
          .app
          .queue
          .heldBack
          .computeIfAbsent(request.app.user(), user -> new ArrayList<>())
          .add(request.app);
      reposition(request.app);
    }
    return null;
  }

  /** Whether a user who got {@code more} would still be allowed another container. */
  boolean isWithinUserLimit(SchedulerQueue queue, String user, Resources more) {
    Resources limit = policy.userLimit(queue, user, more);
    return limit == null
        || policy.counted(queue.queueUser(user).allocated().plus(more)).fitsIn(limit);
  }

  /** Whether every limit lets a request have its next container, or its whole gang. */
  boolean allows(PendingRequest request) {
    return allows(request, queue -> Resources.NONE);
  }

  /**
   * Like {@link #allows(PendingRequest)}, for a request that preemption has made room for. Such a
   * request may also use the headroom that is promised or awaited.
   */
  boolean allowsPreempting(PendingRequest request) {
    return allows(request, queue -> queue.promised.plus(queue.held.awaited));
  }

  private boolean allows(PendingRequest request, Function<SchedulerQueue, Resources> promised) {
    Resources size = request.shape.size();
    for (SchedulerQueue queue : request.app.queue.upwards) {
      Resources headroom = queue.headroom();
      if ((headroom != null
              && !size.times(request.gangSize()).fitsIn(headroom.plus(promised.apply(queue))))
          || (request.shape.master() && !queue.isWithinMasterLimit(size))) {
        return false;
      }
    }
    return isWithinUserLimit(request.app.queue, request.app.user(), Resources.NONE);
  }

  /** Whether one app's turn comes before another's. */
  static boolean isAhead(SchedulerApp one, SchedulerApp other) {
    Schedulable mine = one;
    for (SchedulerQueue queue : one.queue.upwards) {
      int depth = other.queue.upwards.indexOf(queue);
      if (depth >= 0) {
        return Schedulable.byTurn(mine, depth == 0 ? other : other.queue.upwards.get(depth - 1))
            < 0;
      }
      mine = queue;
    }
    return false;
  }

  private QueueReport report(SchedulerQueue queue, FairShares shares) {
    return new QueueReport(
        queue.path(),
        queue.declared,
        queue.rules.guarantee(),
        queue.rules.weight(),
        shares.of(queue),
        queue.rules.maximum().orElse(null),
        queue.allocated(),
        queue.waiting(),
        queue.apps(),
        queue.usage.runningApps,
        queue.parent == null ? policy.fault().orElse(queue.rules.note()) : queue.rules.note());
  }

  private static void addUsage(SchedulerApp app, int sign) {
    app.queueUser.usage.add(app.usage, sign);
    for (SchedulerQueue queue = app.queue; queue != null; queue = queue.parent) {
      queue.usage.add(app.usage, sign);
    }
  }

  private static PendingRequest first(SchedulerQueue queue, Mask among) {
    Mask allowed = among.and(queue.mask);
    Schedulable next = requireNonNull(queue.candidates.first(allowed));
    return next instanceof SchedulerQueue child
        ? first(child, allowed)
        : ((SchedulerApp) next).first(allowed);
  }

  private SchedulerQueue findOrCreate(String path) {
    SchedulerQueue queue = byPath.get(path);
    if (queue == null) {
      SchedulerQueue parent = findOrCreate(QueuePaths.parentOf(path));
      queue = new SchedulerQueue(path, parent, ++queuesMade);
      queue.cluster = root.cluster;
      parent.children.put(path, queue);
      byPath.put(path, queue);
      stale.add(parent);
    }
    return queue;
  }

  private void applyRules(SchedulerQueue queue, Resources cluster, boolean resized) {
    stale.remove(queue);
    queue.cluster = cluster;
    queue.rules = policy.rules(queue);
    queue.children.values().forEach(child -> applyRules(child, cluster, resized));
    if (resized) {
      queue.ownApps().forEach(this::reinsert);
    }
    releaseUsersWithinLimit(queue);
    reinsert(queue);
  }

  private void releaseUsersWithinLimit(SchedulerQueue queue) {
    for (Iterator<Map.Entry<String, List<SchedulerApp>>> users =
            queue.heldBack.entrySet().iterator();
        users.hasNext(); ) {
      Map.Entry<String, List<SchedulerApp>> user = users.next();
      if (isWithinUserLimit(queue, user.getKey(), Resources.NONE)) {
        for (SchedulerApp app : user.getValue()) {
          app.heldBack = false;
          reinsert(app);
        }
        users.remove();
      }
    }
  }

  /** Gives an app its current rank and mask, and its place among its queue's candidates. */
  private void reinsert(SchedulerApp app) {
    app.queue.candidates.remove(app);
    app.rank =
        app.requests.isEmpty() && app.unasked.isEmpty() ? Schedulable.LAST : policy.rank(app);
    app.mask = app.requestedShapes();
    if (!app.mask.isEmpty()) {
      app.queue.candidates.add(app, app.mask);
    }
  }

  private void reinsert(SchedulerQueue queue) {
    SchedulerQueue parent = queue.parent;
    if (parent != null) {
      parent.candidates.remove(queue);
    }
    queue.mask = queue.allowed(shapes);
    if (parent != null) {
      queue.rank = policy.rank(queue);
      if (!queue.mask.isEmpty()) {
        parent.candidates.add(queue, queue.mask);
      }
    }
  }
}
