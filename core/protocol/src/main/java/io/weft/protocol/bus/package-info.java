/**
 * The messages of an app bus that pass through the daemons: routes ({@link
 * io.weft.protocol.bus.Routes}), calls on shared data ({@link io.weft.protocol.bus.DataCall}), and
 * users' requests to an instance ({@link io.weft.protocol.bus.InstanceRequest}).
 */
@NullMarked
package io.weft.protocol.bus;

import org.jspecify.annotations.NullMarked;
