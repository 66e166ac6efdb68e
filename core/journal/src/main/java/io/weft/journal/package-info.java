/**
 * The replicated journal. It makes the engine's entries durable on a quorum of the
 * ResourceManagers, and elects the one that may decide. The caller supplies its thread, clock, disk
 * and network. Begin with {@link io.weft.journal.Journal}. The packages below, from the bottom up,
 * are {@code storage}, {@code messages}, {@code raft} and {@code membership}.
 */
@NullMarked
package io.weft.journal;

import org.jspecify.annotations.NullMarked;
