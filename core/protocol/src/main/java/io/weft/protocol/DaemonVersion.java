package io.weft.protocol;

import static java.util.Objects.requireNonNullElse;

/**
 * What a daemon tells the cluster about its software.
 *
 * @param release the version of Weft, such as {@code 0.1.0}
 * @param featureLevel the highest {@link FeatureLevel} that the daemon understands
 */
public record DaemonVersion(String release, int featureLevel) {
  /** This software. Classes that are in no jar have no release. */
  public static final DaemonVersion CURRENT =
      new DaemonVersion(
          requireNonNullElse(
              DaemonVersion.class.getPackage().getImplementationVersion(), "unknown"),
          FeatureLevel.LATEST);

  /** This software, with its level held back as the setting {@code maxFeatureLevel} does. */
  public static DaemonVersion heldAt(int featureLevel) {
    return new DaemonVersion(CURRENT.release, featureLevel);
  }
}
