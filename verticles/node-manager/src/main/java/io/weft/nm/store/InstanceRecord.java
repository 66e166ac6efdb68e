package io.weft.nm.store;

import io.weft.api.Endpoint;
import io.weft.api.Serving;
import org.jspecify.annotations.Nullable;

/**
 * What a restarted NodeManager needs to monitor a container that serves.
 *
 * @param rules the container's checks and stop grace
 * @param endpoint where the container serves
 * @param bus the id of the app bus, or null if the container has no link: it is neither a verticle
 *     nor the proxy
 * @param busPort where the verticle's event bus listens, or 0
 */
public record InstanceRecord(Serving rules, Endpoint endpoint, @Nullable String bus, int busPort) {}
