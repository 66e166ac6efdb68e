package io.weft.controller;

import io.weft.api.Refusal;
import io.weft.protocol.report.AppUpdate;

/** Someone who follows an app. */
public interface Follower {
  /** Takes one piece. The next one comes only after {@code onSent} has run, on any thread. */
  void update(AppUpdate update, Runnable onSent);

  /** No more updates come from this ResourceManager. */
  void lost(Refusal reason);
}
