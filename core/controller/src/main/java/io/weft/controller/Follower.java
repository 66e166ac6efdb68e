package io.weft.controller;

import io.weft.api.Refusal;
import io.weft.protocol.report.AppUpdate;

/** Receives the updates of an app that a client follows. */
public interface Follower {
  /** Takes one update. The next comes only after {@code onSent} has run, on any thread. */
  void update(AppUpdate update, Runnable onSent);

  /** No more updates come from this ResourceManager. */
  void lost(Refusal reason);
}
