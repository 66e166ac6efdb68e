/**
 * The journal on disk: the records that Raft must remember, and the encrypted file that holds them.
 * This package knows nothing of MicroRaft or the network. Begin with {@link
 * io.weft.journal.storage.JournalFile}.
 */
@NullMarked
package io.weft.journal.storage;

import org.jspecify.annotations.NullMarked;
