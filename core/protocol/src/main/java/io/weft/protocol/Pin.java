package io.weft.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.ImageReference;

/**
 * Fixes the content of a URL, or the digest of an image's tag, for one job or for one version of a
 * service, so that all nodes use the same bytes.
 *
 * @param sha256 64 hex digits; for an image, its digest without {@code sha256:}
 * @param kept whether the ResourceManagers have a copy among the uploads
 */
public record Pin(String sha256, boolean kept) {
  private static final String IMAGE_PREFIX = "image:";

  /** The source under which a tag is pinned, and under which the app's status finds its digest. */
  public static String sourceOf(ImageReference tag) {
    return IMAGE_PREFIX + Digests.sha256(tag.toString().getBytes(UTF_8));
  }

  public static boolean isOfImage(String source) {
    return source.startsWith(IMAGE_PREFIX);
  }
}
