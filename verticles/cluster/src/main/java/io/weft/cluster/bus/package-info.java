/**
 * How daemons reach each other: signed frames on the Vert.x event bus, and downloads over HTTP.
 * Begin with {@link io.weft.cluster.bus.ControlBus}.
 */
@NullMarked
package io.weft.cluster.bus;

import org.jspecify.annotations.NullMarked;
