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
 * Tells whether a queue's maximum rules something out for good. A maximum may be a part of the
 * cluster, so it is judged as if no listed node were lost or drained.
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

  /** Refuses unless the queue and all above it could hold this much, if they held nothing else. */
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
    for (Supposed queue = suppose(path, cluster); queue != null; queue = queue.parent) {
      if (queue.rules.maximum().filter(maximum -> !needed.fitsIn(maximum)).isPresent()) {
        return Optional.of(queue);
      }
    }
    return Optional.empty();
  }

  private Supposed suppose(String path, Resources cluster) {
    Supposed parent =
        path.equals(QueueInfo.ROOT) ? null : suppose(QueuePaths.parentOf(path), cluster);
    SchedulerQueue real = context.queues.find(path).orElse(null);
    Supposed queue =
        new Supposed(real == null ? new SchedulerQueue(path, null, 0) : real, parent, cluster);
    queue.rules =
        real != null && real.cluster.equals(cluster) ? real.rules : context.policy.rules(queue);
    return queue;
  }

  /** A queue as it would be in a cluster of some size. It need not exist yet. */
  private static final class Supposed implements QueueInfo {
    final @Nullable Supposed parent;
    QueueRules rules = QueueRules.DEFAULT;
    private final SchedulerQueue real;
    private final Resources cluster;

    Supposed(SchedulerQueue real, @Nullable Supposed parent, Resources cluster) {
      this.real = real;
      this.parent = parent;
      this.cluster = cluster;
    }

    @Override
    public String path() {
      return real.path();
    }

    @Override
    public Optional<QueueInfo> parent() {
      return Optional.ofNullable(parent);
    }

    @Override
    public Collection<? extends QueueInfo> children() {
      return real.children();
    }

    @Override
    public Resources cluster() {
      return cluster;
    }

    @Override
    public QueueRules rules() {
      return rules;
    }

    @Override
    public Resources allocated() {
      return real.allocated();
    }

    @Override
    public Resources waiting() {
      return real.waiting();
    }

    @Override
    public int apps() {
      return real.apps();
    }

    @Override
    public Collection<? extends User> users() {
      return real.users();
    }
  }
}
