package io.weft.controller;

import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.engine.decision.Effect;
import io.weft.protocol.master.MasterEvent;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The streams to masters outside the cluster: at most one for each app. What is told without one is
 * made up for when its master registers.
 */
final class ExternalMasterStreams {
  record Line(int attempt, Consumer<MasterEvent> listener, Consumer<Refusal> onLoss) {}

  private final Map<AppId, Line> lines = new HashMap<>();

  void open(AppId app, Line line) {
    drop(app);
    lines.put(app, line);
  }

  void drop(AppId app) {
    Line older = lines.remove(app);
    if (older != null) {
      older.onLoss().accept(Refusal.unavailable("a newer connection has replaced this one"));
    }
  }

  /** Returns whether it was still the app's. */
  boolean close(AppId app, Line line) {
    return lines.remove(app, line);
  }

  void tell(Effect.TellExternalMaster told) {
    Line line = lines.get(told.app());
    if (line != null && line.attempt() == told.attempt()) {
      line.listener().accept(told.event());
    }
  }

  void dropAll(Refusal reason) {
    lines.values().forEach(line -> line.onLoss().accept(reason));
    lines.clear();
  }
}
