/**
 * Vert.x's shared maps, counters and locks, which are kept in the ResourceManager's journal. {@link
 * io.weft.container.data.SharedObjects} makes them, and {@link io.weft.container.data.DataClient}
 * sends their calls.
 */
@NullMarked
package io.weft.container.data;

import org.jspecify.annotations.NullMarked;
