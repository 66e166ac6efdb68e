/** A container's process and what the node keeps on disk about it. All calls block. */
@NullMarked
package io.weft.nm.process;

import org.jspecify.annotations.NullMarked;
