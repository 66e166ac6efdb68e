package io.weft.api;

/**
 * A user's own master.
 *
 * @param launch its verticle, and the files that it and its containers may use
 * @param resources the size of its container
 * @param external whether it runs outside the cluster instead, and attaches itself
 */
public record CustomMaster(Launch launch, Resources resources, boolean external) {
  public CustomMaster {
    Checks.require(launch.verticle() != null || external, "a master is a verticle");
    Checks.runnable(resources);
    launch.checkFits(resources);
  }
}
