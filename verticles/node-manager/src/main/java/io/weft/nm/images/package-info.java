/**
 * Pulls, unpacks and caches the images that containers run in. A container gets its image as a
 * {@link io.weft.nm.images.LocalImage}.
 */
@NullMarked
package io.weft.nm.images;

import org.jspecify.annotations.NullMarked;
