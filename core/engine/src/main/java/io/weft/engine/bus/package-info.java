/**
 * The ResourceManager's part in apps' event buses: it relays routes, and keeps the shared maps,
 * counters and locks. Begin with {@link io.weft.engine.bus.AppBuses}. {@code RouteRelay} decides
 * who gets which routes.
 */
@NullMarked
package io.weft.engine.bus;

import org.jspecify.annotations.NullMarked;
