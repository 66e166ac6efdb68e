package io.weft.api;

/**
 * An application master that the user supplies, in place of Weft's batch or service master.
 *
 * @param launch the master's verticle, and the files that the master and its containers may use
 * @param resources the size of the master's container
 * @param external whether the master runs outside the cluster and attaches itself to the app
 */
public record CustomMaster(Launch launch, Resources resources, boolean external) {
  public CustomMaster {
    Checks.require(launch.verticle() != null || external, "a master is a verticle");
    Checks.containerSize(resources);
    launch.checkFits(resources);
  }
}
