package io.weft.controller;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Loop;
import io.weft.protocol.master.MasterEvent;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The event streams to external masters, at most one for each app. An event for an app without a
 * stream is dropped, since the master gets the whole state when it registers.
 */
final class ExternalMasterStreams {
  private record MasterStream(
      int attempt, Consumer<MasterEvent> listener, Consumer<Refusal> onLoss) {}

  private final Map<AppId, MasterStream> streams = new HashMap<>();
  private final Loop loop;
  private final EngineLoop engine;

  ExternalMasterStreams(Loop loop, EngineLoop engine) {
    this.loop = loop;
    this.engine = engine;
  }

  /**
   * Opens a stream, in place of the app's earlier one. Any thread may run the result, which closes
   * the stream.
   */
  Future<Runnable> connect(
      Function<ClusterState, AppId> app,
      int attempt,
      Consumer<MasterEvent> listener,
      Consumer<Refusal> onLoss) {
    return engine
        .decide(
            (current, now) -> {
              Decision<AppId> connected =
                  current.onMasterConnected(app.apply(current.reports().state()), attempt);
              // The earlier stream goes at once. If it closed before the commit, the master would
              // count as gone.
              drop(connected.reply());
              return connected;
            })
        .map(
            id -> {
              MasterStream stream = new MasterStream(attempt, listener, onLoss);
              drop(id);
              streams.put(id, stream);
              return () -> loop.execute(() -> close(id, stream));
            });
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

  private void drop(AppId app) {
    MasterStream older = streams.remove(app);
    if (older != null) {
      older.onLoss().accept(Refusal.unavailable("a newer connection has replaced this one"));
    }
  }

  private void close(AppId app, MasterStream stream) {
    if (streams.remove(app, stream)) {
      engine.decide((current, now) -> current.onMasterDisconnected(app));
    }
  }
}
