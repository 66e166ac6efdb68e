/**
 * Keeps strangers off a port. {@link io.weft.protocol.handshake.UnprovenConnections} bounds what
 * they can hold until they are turned away.
 */
@NullMarked
package io.weft.protocol.handshake;

import org.jspecify.annotations.NullMarked;
