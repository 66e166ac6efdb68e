package io.weft.protocol.proxy;

import io.weft.api.ContainerId;
import java.util.List;

/**
 * A change to a proxy's table, from the ResourceManager.
 *
 * @param number is higher in each later update of one ResourceManager, from 1
 * @param whole whether this replaces the table. The first update of each session does.
 * @param routes the routes that are new or have changed
 * @param droppedRoutes the {@link Route#key keys} of the routes that are gone
 */
public record ProxyUpdate(
    long number,
    boolean whole,
    List<Route> routes,
    List<String> droppedRoutes,
    List<Backend> backends,
    List<ContainerId> droppedBackends) {}
