package io.weft.protocol;

import org.jspecify.annotations.Nullable;

/**
 * What a node's host keeps it from doing. Each reason is for people, and has no full stop.
 *
 * @param noSandbox why the node runs its containers without a sandbox; null if it has one
 * @param noImages why the node cannot run images; null if it can
 * @param onlyUser the one user whose containers the node takes; null if it takes everyone's
 */
public record NodeAbilities(
    @Nullable String noSandbox, @Nullable String noImages, @Nullable String onlyUser) {
  public static final NodeAbilities ALL = new NodeAbilities(null, null, null);

  /** Release 0.1.0 reported no abilities. */
  static final NodeAbilities OF_FIRST_RELEASE =
      new NodeAbilities("release 0.1.0 has no sandbox", "release 0.1.0 runs no images", null);

  public boolean takesWorkOf(String user) {
    return onlyUser == null || onlyUser.equals(user);
  }
}
