package io.weft.nm.process;

import io.weft.container.link.Boot;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a container that serves is launched with, beyond its grant.
 *
 * @param record the part that is kept
 * @param bindHost the address on which it should listen
 * @param tls the keys of its app bus, or null for none
 * @param lease how long it may run without a renewal, or null for ever
 */
public record InstanceSetup(
    InstanceRecord record, String bindHost, Boot.@Nullable Tls tls, @Nullable Duration lease) {}
