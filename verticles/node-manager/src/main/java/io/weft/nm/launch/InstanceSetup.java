package io.weft.nm.launch;

import io.weft.agent.Leases;
import io.weft.container.link.Boot;
import io.weft.nm.store.InstanceRecord;
import org.jspecify.annotations.Nullable;

/**
 * What a container that serves is launched with, beyond its grant.
 *
 * @param record the part that is kept
 * @param bindHost the address on which it should listen
 * @param tls the keys of its app bus, or null for none
 * @param lease what it may run under, or null if it needs none
 */
public record InstanceSetup(
    InstanceRecord record, String bindHost, Boot.@Nullable Tls tls, Leases.@Nullable Lease lease) {}
