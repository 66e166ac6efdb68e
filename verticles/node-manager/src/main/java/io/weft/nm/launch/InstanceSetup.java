package io.weft.nm.launch;

import io.weft.agent.Leases;
import io.weft.container.link.Boot;
import io.weft.nm.store.InstanceRecord;
import io.weft.protocol.Blob;
import org.jspecify.annotations.Nullable;

/**
 * What the launch of a container that serves needs besides its grant.
 *
 * @param record the part that is stored
 * @param bindHost the address on which the container should listen
 * @param tls the TLS keys of its app bus, or null for none
 * @param key the secret of its app bus, or null if it has no bus or the bus has TLS
 * @param lease the container's lease, or null if it needs no lease
 */
public record InstanceSetup(
    InstanceRecord record,
    String bindHost,
    Boot.@Nullable Tls tls,
    @Nullable Blob key,
    Leases.@Nullable Lease lease) {}
