/**
 * Keeps strangers off a port: both ends of a connection prove a shared secret before anything else
 * is sent. Begin with {@link io.weft.protocol.handshake.KeyHandshake}. {@link
 * io.weft.protocol.handshake.BusTransport} puts it in front of Vert.x's event bus.
 */
@NullMarked
package io.weft.protocol.handshake;

import org.jspecify.annotations.NullMarked;
