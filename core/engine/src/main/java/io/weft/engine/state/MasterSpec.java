package io.weft.engine.state;

import io.weft.api.AppSpec;
import io.weft.api.CustomMaster;
import io.weft.api.Resources;

/** Which master runs an app, and the size of its container. */
public record MasterSpec(String name, Resources resources) {
  /**
   * The built-in masters run in a NodeManager's own JVM, so they take no resources from the tasks.
   */
  public static final MasterSpec BATCH = new MasterSpec("batch", Resources.NONE);

  public static final MasterSpec SERVICE = new MasterSpec("service", Resources.NONE);

  /** A master that runs outside the cluster, and has no container. */
  public static final MasterSpec EXTERNAL = new MasterSpec("external", Resources.NONE);

  /** An external master that the YARN gateway runs. */
  public static final MasterSpec YARN = new MasterSpec("yarn", Resources.NONE);

  /** The proxies' app has no master, since the engine itself starts its containers. */
  public static final MasterSpec PROXY = new MasterSpec("proxy", Resources.NONE);

  private static final String CUSTOM = "custom";

  public boolean isExternal() {
    return name.equals(EXTERNAL.name) || name.equals(YARN.name);
  }

  /** Whether the master is the spec's own verticle, running in a container. */
  public boolean isCustom() {
    return name.equals(CUSTOM);
  }

  public static MasterSpec of(AppSpec spec) {
    CustomMaster own = spec.master();
    if (own == null) {
      return spec.hasServices() ? SERVICE : BATCH;
    }
    return own.external() ? EXTERNAL : new MasterSpec(CUSTOM, own.resources());
  }
}
