/**
 * The journal: entries ordered by MicroRaft and kept on disk. Nothing outside this package sees
 * MicroRaft.
 */
@NullMarked
package io.weft.rm.journal;

import org.jspecify.annotations.NullMarked;
