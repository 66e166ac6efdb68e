package io.weft.nm.launch;

import io.weft.agent.Leases;
import io.weft.container.link.Boot;
import io.weft.nm.store.InstanceRecord;
import org.jspecify.annotations.Nullable;

/**
 * What the launch of a container that serves needs besides its grant.
 *
 * @param record the part that is stored
 * @param bindHost the address on which the container should listen
 * @param tls the keys of its app bus, or null for none
 * @param lease the container's lease, or null if it needs no lease
 */
public record InstanceSetup(
    InstanceRecord record, String bindHost, Boot.@Nullable Tls tls, Leases.@Nullable Lease lease) {}
