package io.weft.yarn.master;

import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Launch;
import io.weft.api.Resources;
import java.util.function.BiFunction;

/**
 * What a YARN app has asked for its master.
 *
 * @param label of the master's node, or empty
 * @param workersLabel for the asks that name none
 * @param keepsContainers whether they outlive a master
 * @param forgivenAfterMillis a master that has run so long clears the count of failures; 0 for
 *     never
 * @param launch what to run in a master's container
 */
public record MasterRequest(
    Resources size,
    String label,
    String workersLabel,
    int maxAttempts,
    boolean keepsContainers,
    long forgivenAfterMillis,
    BiFunction<Container, ClusterNode, Launch> launch) {}
