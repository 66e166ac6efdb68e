/**
 * Keeps the folders of a node's volumes, and measures them. Begin with {@link
 * io.weft.nm.volumes.VolumeMounts}.
 */
@NullMarked
package io.weft.nm.volumes;

import org.jspecify.annotations.NullMarked;
