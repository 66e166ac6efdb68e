package io.weft.scheduler.capacity;

import io.weft.api.scheduler.internal.ShortForm;
import io.weft.api.scheduler.internal.Sizing;
import java.util.List;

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
    Sizing sizing,
    ShortForm common,
    boolean likeHadoop) {}
