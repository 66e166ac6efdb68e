package io.weft.nm.images;

import java.nio.file.Path;

/**
 * An image that is unpacked on this node for one user.
 *
 * @param key the image's key in the node's cache
 * @param digest of the registry's manifest or index, or of the uploaded archive, as {@code
 *     sha256:...}
 * @param root the image's files, which belong to the container's account and must not be written
 *     to. Only the node's own user can reach this path.
 */
public record LocalImage(String key, String digest, Path root, ImageConfig config) {}
