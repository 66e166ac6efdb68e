/**
 * Decides what a container sees of its host. Begin with {@link io.weft.nm.sandbox.Sandboxes}. The
 * namespaces are bubblewrap's work, and {@code sandbox.pl} joins them.
 */
@NullMarked
package io.weft.nm.sandbox;

import org.jspecify.annotations.NullMarked;
