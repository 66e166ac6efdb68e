package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.engine.state.App;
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
 * Keeps every queue's line in the order of the policy's ranks. A change to an app repositions it
 * and its ancestors, and finding whose turn it is descends where the masks meet.
 */
final class QueueTree {
  final SchedulerQueue root = new SchedulerQueue(QueueInfo.ROOT, null, 0);
  private final Map<String, SchedulerQueue> byPath = new HashMap<>(Map.of(QueueInfo.ROOT, root));

  /** Those whose children have changed, and so need their rules anew. */
  private final Set<SchedulerQueue> stale = new LinkedHashSet<>(List.of(root));

  private final GuardedPolicy policy;
  private final Shapes shapes;
  private long queuesMade;

  QueueTree(GuardedPolicy policy, Shapes shapes) {
    this.policy = policy;
    this.shapes = shapes;
    policy.queues().forEach(this::open);
    root.downwards().forEach(queue -> queue.declared = true);
  }

  Optional<SchedulerQueue> find(String path) {
    return Optional.ofNullable(byPath.get(path));
  }

  SchedulerApp enter(App app) {
    SchedulerApp applicant = new SchedulerApp(app, open(app.queue()));
    applicant.member.apps.add(applicant);
    return applicant;
  }

  void leave(SchedulerApp app) {
    book(app, -1);
    app.usage.clear();
    app.queue.line.remove(app);
    app.mask = Mask.NONE;
    app.member.apps.remove(app);
    if (app.member.apps.isEmpty()) {
      app.queue.members.remove(app.user());
      app.queue.heldBack.remove(app.user());
    }
    reposition(app.queue);
    for (SchedulerQueue queue : app.queue.upwards) {
      if (queue.parent != null
          && !queue.declared
          && queue.members.isEmpty()
          && queue.children.isEmpty()) {
        queue.parent.children.remove(queue.path());
        byPath.remove(queue.path());
        stale.remove(queue);
        stale.add(queue.parent);
      }
    }
  }

  void recount(SchedulerApp app) {
    book(app, -1);
    app.count();
    book(app, 1);
  }

  /** Call it after any change to an app. */
  void reposition(SchedulerApp app) {
    lineUp(app);
    reposition(app.queue);
  }

  void reposition(SchedulerQueue leaf) {
    if (!leaf.heldBack.isEmpty()) {
      releaseUsersWithinLimit(leaf);
    }
    for (SchedulerQueue queue = leaf; queue != null; queue = queue.parent) {
      lineUp(queue);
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

  /** The want whose turn it is among those of some shapes, within all limits. */
  @Nullable PendingRequest first(Mask among) {
    while (root.mask.intersects(among)) {
      PendingRequest request = first(root, among);
      if (isWithinUserLimit(request.app.queue, request.app.user(), Resources.NONE)) {
        return request;
      }
      // A user's limit moves with every grant in the queue, so it is looked at only when it
      // matters.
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

  /** Whether a user would get another container after {@code more}. */
  boolean isWithinUserLimit(SchedulerQueue queue, String user, Resources more) {
    Resources limit = policy.userLimit(queue, user, more);
    return limit == null || policy.counted(queue.member(user).allocated().plus(more)).fitsIn(limit);
  }

  /** Whether every limit lets a want have its next container, or its whole gang. */
  boolean allows(PendingRequest request) {
    return allows(request, queue -> Resources.NONE);
  }

  /** The same for one that has a claim, and so may use what is promised. */
  boolean allowsClaimed(PendingRequest request) {
    return allows(request, queue -> queue.claimed.plus(queue.held.awaited));
  }

  private boolean allows(PendingRequest request, Function<SchedulerQueue, Resources> promised) {
    Resources size = request.shape.size();
    for (SchedulerQueue queue : request.app.queue.upwards) {
      Resources headroom = queue.headroom();
      if ((headroom != null
              && !size.times(request.members()).fitsIn(headroom.plus(promised.apply(queue))))
          || (request.shape.master() && !queue.hasRoomForMaster(size))) {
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
        return Schedulable.inTurn(mine, depth == 0 ? other : other.queue.upwards.get(depth - 1))
            < 0;
      }
      mine = queue;
    }
    return false;
  }

  private static void book(SchedulerApp app, int sign) {
    app.member.usage.add(app.usage, sign);
    for (SchedulerQueue queue = app.queue; queue != null; queue = queue.parent) {
      queue.usage.add(app.usage, sign);
    }
  }

  private static PendingRequest first(SchedulerQueue queue, Mask among) {
    Mask allowed = among.and(queue.mask);
    Schedulable next = requireNonNull(queue.line.first(allowed));
    return next instanceof SchedulerQueue child
        ? first(child, allowed)
        : ((SchedulerApp) next).first(allowed);
  }

  private SchedulerQueue open(String path) {
    SchedulerQueue queue = byPath.get(path);
    if (queue == null) {
      SchedulerQueue parent = open(QueuePaths.parentOf(path));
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
      queue.applicants().forEach(this::lineUp);
    }
    releaseUsersWithinLimit(queue);
    lineUp(queue);
  }

  private void releaseUsersWithinLimit(SchedulerQueue queue) {
    for (Iterator<Map.Entry<String, List<SchedulerApp>>> users =
            queue.heldBack.entrySet().iterator();
        users.hasNext(); ) {
      Map.Entry<String, List<SchedulerApp>> user = users.next();
      if (isWithinUserLimit(queue, user.getKey(), Resources.NONE)) {
        for (SchedulerApp app : user.getValue()) {
          app.heldBack = false;
          lineUp(app);
        }
        users.remove();
      }
    }
  }

  private void lineUp(SchedulerApp app) {
    app.queue.line.remove(app);
    app.rank =
        app.requests.isEmpty() && app.unasked.isEmpty() ? Schedulable.LAST : policy.rank(app);
    app.mask = app.wanted();
    if (!app.mask.isEmpty()) {
      app.queue.line.add(app, app.mask);
    }
  }

  private void lineUp(SchedulerQueue queue) {
    SchedulerQueue parent = queue.parent;
    if (parent != null) {
      parent.line.remove(queue);
    }
    queue.mask = queue.allowed(shapes);
    if (parent != null) {
      queue.rank = policy.rank(queue);
      if (!queue.mask.isEmpty()) {
        parent.line.add(queue, queue.mask);
      }
    }
  }
}
