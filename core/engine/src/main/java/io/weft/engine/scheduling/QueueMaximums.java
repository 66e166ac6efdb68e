package io.weft.engine.scheduling;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.QueueRules;
import java.util.Collection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a request that a queue's maximum would keep waiting for ever. A maximum may be a
 * percentage of the cluster, so it is judged as if no listed node were lost or drained.
 */
final class QueueMaximums {
  /**
   * Before any node has joined, the cluster may still turn out many times larger than a request.
   */
  private static final int UNKNOWN_CLUSTER_FACTOR = 1000;

  private final SchedulerContext context;

  QueueMaximums(SchedulerContext context) {
    this.context = context;
  }

  /**
   * Refuses unless the queue and all its ancestors could hold this much if they held nothing else.
   */
  void requireFit(String what, Resources needed, String queue) {
    Resources counted = context.policy.counted(needed);
    Resources working = context.nodes.capacity();
    // Adding up all nodes is slow, and seldom needed.
    if (counted.fitsIn(working) && exceeded(queue, counted, working).isEmpty()) {
      return;
    }
    Resources listed =
        context.state.nodes().stream()
            .map(node -> node.profile().capacity())
            .reduce(Resources::plus)
            .orElse(needed.times(UNKNOWN_CLUSTER_FACTOR));
    QueueInfo small = exceeded(queue, counted, listed).orElse(null);
    if (small != null) {
      throw Refusal.invalid(
          "%s needs %s, which is above the maximum of the queue %s, %s; ask for less, or use another queue"
              .formatted(what, needed, small.path(), small.rules().maximum().orElseThrow()));
    }
  }

  /** The nearest queue whose maximum is too small in a cluster of this size. */
  private Optional<QueueInfo> exceeded(String path, Resources needed, Resources cluster) {
    for (QueueInfo queue = project(path, cluster);
        queue != null;
        queue = queue.parent().orElse(null)) {
      if (queue.rules().maximum().filter(maximum -> !needed.fitsIn(maximum)).isPresent()) {
        return Optional.of(queue);
      }
    }
    return Optional.empty();
  }

  private QueueInfo project(String path, Resources cluster) {
    QueueInfo parent =
        path.equals(QueueInfo.ROOT) ? null : project(QueuePaths.parentOf(path), cluster);
    SchedulerQueue existing = context.queues.find(path).orElse(null);
    SchedulerQueue queue = existing == null ? new SchedulerQueue(path, null, 0) : existing;
    QueueRules rules =
        existing != null && existing.cluster.equals(cluster)
            ? existing.rules
            : context.policy.rules(ProjectedQueue.of(queue, parent, cluster, QueueRules.DEFAULT));
    return ProjectedQueue.of(queue, parent, cluster, rules);
  }

  /** A queue as it would be in a cluster of some size. The queue need not exist yet. */
  private record ProjectedQueue(
      String path,
      Optional<QueueInfo> parent,
      Collection<? extends QueueInfo> children,
      Resources cluster,
      QueueRules rules,
      Resources allocated,
      Resources waiting,
      int apps,
      Collection<? extends QueueInfo.User> users)
      implements QueueInfo {
    static ProjectedQueue of(
        QueueInfo queue, @Nullable QueueInfo parent, Resources cluster, QueueRules rules) {
      return new ProjectedQueue(
          queue.path(),
          Optional.ofNullable(parent),
          queue.children(),
          cluster,
          rules,
          queue.allocated(),
          queue.waiting(),
          queue.apps(),
          queue.users());
    }
  }
}
