/**
 * The ResourceManager's durable state. It changes only by applying an {@link
 * io.weft.engine.state.Entry}. The names of entries, images and their components are the journal's
 * stored form.
 */
@NullMarked
package io.weft.engine.state;

import org.jspecify.annotations.NullMarked;
