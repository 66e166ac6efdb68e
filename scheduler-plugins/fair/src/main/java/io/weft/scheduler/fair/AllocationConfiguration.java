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
 * The contents of a queue file, whether that is XML or YAML.
 *
 * @param declared the queues that the file declares, by path, including the root
 * @param defaults the configuration of a queue that is created on demand
 * @param rules the placement rules; the first one that finds a queue places the app
 * @param userMaxApps how many apps a given user may run at once
 * @param hadoopCompatible whether to behave as Hadoop does: priorities are ignored, and a
 *     percentage refers to the cluster instead of the parent queue
 * @param sizeBasedWeight whether an app's weight grows with its demand
 */
record AllocationConfiguration(
    Map<String, FairQueueConfig> declared,
    FairQueueConfig defaults,
    List<PlacementRule> rules,
    ToIntFunction<String> userMaxApps,
    AllocationLimits allocationLimits,
    Tuning tuning,
    boolean preemptionEnabled,
    boolean hadoopCompatible,
    boolean sizeBasedWeight) {
  FairQueueConfig queueConfig(String path) {
    return declared.getOrDefault(path, defaults);
  }

  /**
   * Returns the queue's own value for a setting, or else that of its nearest ancestor that has one.
   */
  <T> Optional<T> inherited(String path, Function<FairQueueConfig, @Nullable T> setting) {
    return QueuePaths.upwards(path)
        .map(this::queueConfig)
        .flatMap(config -> Stream.ofNullable(setting.apply(config)))
        .findFirst();
  }

  ResourceAmount maxResources(String path) {
    ResourceAmount fromParent =
        declared.containsKey(path)
            ? null
            : queueConfig(QueuePaths.parentOf(path)).maxChildResources;
    return fromParent == null ? queueConfig(path).maxResources : fromParent;
  }

  /** Whether the queue exists and is one that holds apps instead of other queues. */
  boolean isLeaf(String path, Submission app) {
    FairQueueConfig config = declared.get(path);
    return config == null
        ? app.queue(path).filter(queue -> queue.children().isEmpty()).isPresent()
        : !config.isParent;
  }
}
