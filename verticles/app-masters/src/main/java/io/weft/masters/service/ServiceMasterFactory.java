package io.weft.masters.service;

import io.weft.sdk.MasterVerticle;
import io.weft.sdk.internal.MasterFactory;

/** Offers the service master to NodeManagers. */
public final class ServiceMasterFactory implements MasterFactory {
  @Override
  public String name() {
    return "service";
  }

  @Override
  public MasterVerticle create() {
    return new ServiceMaster();
  }
}
