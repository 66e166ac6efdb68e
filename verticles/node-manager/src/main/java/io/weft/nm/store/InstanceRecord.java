package io.weft.nm.store;

import io.weft.api.Endpoint;
import io.weft.api.Serving;
import org.jspecify.annotations.Nullable;

/**
 * What a restarted NodeManager needs to look after a container that serves.
 *
 * @param rules its checks and its grace
 * @param endpoint where it serves
 * @param bus the id of its app bus, or null if it is no verticle
 * @param busPort where its event bus listens, or 0
 */
public record InstanceRecord(Serving rules, Endpoint endpoint, @Nullable String bus, int busPort) {}
