/**
 * The messages between the members of the journal's group, and the interface that carries them.
 * Begin with {@link io.weft.journal.messages.PeerMessage}.
 */
@NullMarked
package io.weft.journal.messages;

import org.jspecify.annotations.NullMarked;
