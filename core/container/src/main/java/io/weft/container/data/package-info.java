/** Vert.x's shared maps, counters and locks, kept in the ResourceManager's journal. */
@NullMarked
package io.weft.container.data;

import org.jspecify.annotations.NullMarked;
