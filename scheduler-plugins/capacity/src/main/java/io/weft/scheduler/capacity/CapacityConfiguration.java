package io.weft.scheduler.capacity;

import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.Tuning;
import java.time.Duration;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The contents of a queue file, whether that is XML or YAML.
 *
 * @param mappingsOverride whether the mapping rules also place an app that names its queue
 * @param maxApps how many live apps the cluster takes
 * @param maxAppsPerQueue the limit for a queue that sets none. If this is 0 or less, such a queue
 *     gets a part of {@code maxApps} in proportion to its capacity.
 * @param guaranteeTimeout null if no queue preempts to reach its guarantee
 * @param fairShareTimeout null if no queue preempts to reach its fair share
 * @param userMaxApps how many apps a given user may run at once
 * @param hadoopCompatible whether to behave as Hadoop does: queue names are matched as strictly,
 *     and fair ordering ignores priorities and cpus
 */
record CapacityConfiguration(
    QueueHierarchy hierarchy,
    List<MappingRule> mappings,
    boolean mappingsOverride,
    int maxApps,
    int maxAppsPerQueue,
    int maxPriority,
    AllocationLimits allocationLimits,
    Tuning tuning,
    @Nullable Duration guaranteeTimeout,
    @Nullable Duration fairShareTimeout,
    double fairShareThreshold,
    ToIntFunction<String> userMaxApps,
    boolean hadoopCompatible) {}
