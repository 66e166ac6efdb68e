/**
 * Rotates containers' logs on the node, and sends them to the ResourceManagers after each
 * container's end. Begin with {@link io.weft.nm.logs.LogFile}.
 */
@NullMarked
package io.weft.nm.logs;

import org.jspecify.annotations.NullMarked;
