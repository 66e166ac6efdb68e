/**
 * A NodeManager's data folder, and the JSON records with which the next NodeManager carries on.
 * Begin with {@link io.weft.nm.store.NodeStore}; {@link io.weft.nm.store.NodeFolder} has the
 * layout.
 */
@NullMarked
package io.weft.nm.store;

import org.jspecify.annotations.NullMarked;
