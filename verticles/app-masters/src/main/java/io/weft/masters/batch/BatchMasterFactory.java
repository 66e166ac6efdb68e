package io.weft.masters.batch;

import io.weft.sdk.MasterVerticle;
import io.weft.sdk.internal.MasterFactory;

/** Offers the batch master to NodeManagers. */
public final class BatchMasterFactory implements MasterFactory {
  @Override
  public String name() {
    return "batch";
  }

  @Override
  public MasterVerticle create() {
    return new BatchMaster();
  }
}
