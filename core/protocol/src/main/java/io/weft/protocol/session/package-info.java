/**
 * The messages between a NodeManager and the ResourceManager; begin with {@link
 * io.weft.protocol.session.Frame}. {@link io.weft.protocol.session.Outbox} and {@link
 * io.weft.protocol.session.Inbox} make events and orders arrive once and in order.
 */
@NullMarked
package io.weft.protocol.session;

import org.jspecify.annotations.NullMarked;
