package io.weft.controller;

import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.engine.decision.Effect;
import io.weft.protocol.master.MasterEvent;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The streams to masters outside the cluster: at most one for each app. What is effect without one
 * is made up for when its master registers.
 */
final class ExternalMasterStreams {
  record MasterStream(int attempt, Consumer<MasterEvent> listener, Consumer<Refusal> onLoss) {}

  private final Map<AppId, MasterStream> streams = new HashMap<>();

  void open(AppId app, MasterStream stream) {
    drop(app);
    streams.put(app, stream);
  }

  void drop(AppId app) {
    MasterStream older = streams.remove(app);
    if (older != null) {
      older.onLoss().accept(Refusal.unavailable("a newer connection has replaced this one"));
    }
  }

  /** Returns whether it was still the app's. */
  boolean close(AppId app, MasterStream stream) {
    return streams.remove(app, stream);
  }

  void send(Effect.NotifyExternalMaster effect) {
    MasterStream stream = streams.get(effect.app());
    if (stream != null && stream.attempt() == effect.attempt()) {
      stream.listener().accept(effect.event());
    }
  }

  void dropAll(Refusal reason) {
    streams.values().forEach(stream -> stream.onLoss().accept(reason));
    streams.clear();
  }
}
