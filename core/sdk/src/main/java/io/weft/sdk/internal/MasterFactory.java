package io.weft.sdk.internal;

import io.vertx.core.Deployable;

/**
 * Makes a built-in master. NodeManagers find these by {@link java.util.ServiceLoader} and deploy
 * the master in their own JVM, so it must be trusted code.
 */
public interface MasterFactory {
  String name();

  Deployable create();
}
