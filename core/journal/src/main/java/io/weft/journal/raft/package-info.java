/**
 * Runs MicroRaft on the journal's storage, messages and clock, and works around its faults. No
 * other package sees MicroRaft's types. Begin with {@link io.weft.journal.raft.Replica}.
 */
@NullMarked
package io.weft.journal.raft;

import org.jspecify.annotations.NullMarked;
