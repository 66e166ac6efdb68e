@NullMarked
package io.weft.journal.raft;

import org.jspecify.annotations.NullMarked;
