/**
 * The ResourceManager's durable state, which changes by applying an {@link
 * io.weft.engine.state.Entry}. The names of entries, images and their components are the journal's
 * stored form. Begin with {@link io.weft.engine.state.ClusterState}.
 */
@NullMarked
package io.weft.engine.state;

import org.jspecify.annotations.NullMarked;
