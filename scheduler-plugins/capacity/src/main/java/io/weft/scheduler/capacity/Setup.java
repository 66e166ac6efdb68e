package io.weft.scheduler.capacity;

import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.Tuning;
import java.time.Duration;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A whole file, in either form.
 *
 * @param mappingsOverride whether the mappings also place an app that names its queue
 * @param maxApps how many live apps the cluster takes
 * @param maxAppsPerQueue for a queue with no limit of its own, or 0 or less for its part of {@code
 *     maxApps}
 * @param likeHadoop whether a queue's name is matched as strictly as there, and fair order ignores
 *     priorities and cpus
 */
record Setup(
    Layout layout,
    List<Mapping> mappings,
    boolean mappingsOverride,
    int maxApps,
    int maxAppsPerQueue,
    int maxPriority,
    AllocationLimits allocationLimits,
    Tuning tuning,
    @Nullable Duration guaranteeTimeout,
    @Nullable Duration fairShareTimeout,
    double fairShareThreshold,
    ToIntFunction<String> appsPerUser,
    boolean likeHadoop) {}
