/**
 * Moves frames between daemons. {@link io.weft.protocol.transport.Transport} is the interface that
 * the control bus and the simulator implement, and {@link io.weft.protocol.transport.SessionSender}
 * sends a session's batches over it.
 */
@NullMarked
package io.weft.protocol.transport;

import org.jspecify.annotations.NullMarked;
