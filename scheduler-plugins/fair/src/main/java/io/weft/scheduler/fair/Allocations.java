package io.weft.scheduler.fair;

import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.ResourceAmount;
import io.weft.api.scheduler.Submission;
import io.weft.api.scheduler.Tuning;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A whole file, in either form.
 *
 * @param declared by path, the root included
 * @param defaults what a queue has that is created on demand
 * @param rules the first that names a queue places an app
 * @param likeHadoop whether priorities are ignored, and percentages are of the cluster and not of
 *     the parent
 * @param weighsAppsBySize whether an app's weight grows with its demand
 */
record Allocations(
    Map<String, Pool> declared,
    Pool defaults,
    List<Rule> rules,
    ToIntFunction<String> appsPerUser,
    AllocationLimits allocationLimits,
    Tuning tuning,
    boolean preempts,
    boolean likeHadoop,
    boolean weighsAppsBySize) {
  Pool pool(String path) {
    return declared.getOrDefault(path, defaults);
  }

  /** The nearest value from a queue up to the root. */
  <T> Optional<T> inherited(String path, Function<Pool, @Nullable T> setting) {
    return QueuePaths.upwards(path)
        .map(this::pool)
        .flatMap(pool -> Stream.ofNullable(setting.apply(pool)))
        .findFirst();
  }

  ResourceAmount maximum(String path) {
    ResourceAmount fromParent =
        declared.containsKey(path) ? null : pool(QueuePaths.parentOf(path)).childMaximum;
    return fromParent == null ? pool(path).maximum : fromParent;
  }

  /** Whether it is there, and holds apps and not queues. */
  boolean isLeaf(String path, Submission app) {
    Pool pool = declared.get(path);
    return pool == null
        ? app.queue(path).filter(queue -> queue.children().isEmpty()).isPresent()
        : !pool.parent;
  }
}
