package io.weft.yarn.master;

import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Launch;
import io.weft.api.Resources;
import java.util.function.BiFunction;

/**
 * What a YARN app's submission says about its AM.
 *
 * @param label the label that the AM's node must have, or empty
 * @param workersLabel the label for the resource requests that name none
 * @param keepsContainers whether containers outlive an application attempt
 * @param failuresValidityMillis an AM that has run for so long clears the count of failures; 0 for
 *     never
 * @param launch what to run in an AM's container
 */
public record MasterRequest(
    Resources size,
    String label,
    String workersLabel,
    int maxAttempts,
    boolean keepsContainers,
    long failuresValidityMillis,
    BiFunction<Container, ClusterNode, Launch> launch) {}
