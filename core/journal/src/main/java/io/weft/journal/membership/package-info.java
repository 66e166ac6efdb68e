/**
 * Tracks which members of the journal's group are reachable, plans membership changes, and reports
 * whether there is a quorum. Begin with {@link io.weft.journal.membership.PeerTable}.
 */
@NullMarked
package io.weft.journal.membership;

import org.jspecify.annotations.NullMarked;
