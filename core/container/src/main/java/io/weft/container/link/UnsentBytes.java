package io.weft.container.link;

import io.weft.api.Sizes;

/**
 * Counts the bytes that all links of one JVM hold because their other ends have not read them. Each
 * link has a limit of its own, but a node has many links. Use this class only on the links'
 * context.
 */
public final class UnsentBytes {
  /** A link that holds less is keeping up, and is never closed because of the others. */
  private static final long LAGGING_FROM_BYTES = Sizes.MIB;

  private final long maxBytes;
  private long bytes;

  public UnsentBytes(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  public static UnsentBytes unlimited() {
    return new UnsentBytes(Long.MAX_VALUE);
  }

  void add(long more) {
    bytes += more;
  }

  boolean allowsMoreFor(long bytesOfLink) {
    return bytes <= maxBytes || bytesOfLink < LAGGING_FROM_BYTES;
  }
}
