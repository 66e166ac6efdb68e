package io.weft.nm.launch;

import io.weft.api.ContainerId;
import io.weft.nm.store.InstanceRecord;
import io.weft.nm.users.Account;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The state of a container at its launch or adoption.
 *
 * @param containerDir the folder that holds the working directory
 * @param stateDir the node's own folder for the container, which holds the supervisor's sockets
 * @param account the account that the container runs as, or null for the NodeManager's user
 * @param pid the user's process, or null if the supervisor could not start one
 * @param timeout how long the container may run from {@code startedAtMillis}
 * @param stopping whether an earlier NodeManager had begun to stop the container
 * @param instance how the container serves, or null if it does not
 * @param watchdog the process that kills the container when its lease ends, or null without a lease
 */
public record LaunchInfo(
    ContainerId id,
    Path containerDir,
    Path stateDir,
    @Nullable Account account,
    @Nullable Long pid,
    long startedAtMillis,
    @Nullable Duration timeout,
    boolean stopping,
    @Nullable InstanceRecord instance,
    @Nullable ProcessHandle watchdog) {}
