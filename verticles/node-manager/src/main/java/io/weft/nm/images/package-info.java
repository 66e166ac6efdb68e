/**
 * Pulls images with skopeo, and unpacks them with umoci. Begin with {@link
 * io.weft.nm.images.ImagePuller}. A container gets its image as a {@link
 * io.weft.nm.images.LocalImage} from {@code files.ImageLocalizer}, which caches the results.
 */
@NullMarked
package io.weft.nm.images;

import org.jspecify.annotations.NullMarked;
