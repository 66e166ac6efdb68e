/**
 * A container's side of its app bus. {@link io.weft.container.bus.AppBus} joins and leaves the bus,
 * and {@code Router} decides where each message goes.
 */
@NullMarked
package io.weft.container.bus;

import org.jspecify.annotations.NullMarked;
