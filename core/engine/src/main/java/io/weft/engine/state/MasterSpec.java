package io.weft.engine.state;

import io.weft.api.Resources;

/** Which built-in master runs an app, and the size of its container. */
public record MasterSpec(String name, Resources resources) {
  /** It lives in a NodeManager's own JVM, so it takes nothing from the tasks. */
  public static final MasterSpec BATCH = new MasterSpec("batch", Resources.NONE);
}
