package io.weft.control.manager;

import io.weft.api.Refusal;
import io.weft.protocol.report.AppUpdate;

/** Someone who follows an app. */
public interface Follower {
  void update(AppUpdate update);

  /** No more updates come from this ResourceManager. */
  void lost(Refusal reason);
}
