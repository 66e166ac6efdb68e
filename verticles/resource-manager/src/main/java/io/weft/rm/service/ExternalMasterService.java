package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.Loop;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.rm.state.ReplicatedState;
import java.util.function.Consumer;

/** Serves the masters that run on no node: in a user's JVM, or in the YARN gateway. */
public final class ExternalMasterService {
  private final ReplicatedState state;

  ExternalMasterService(ReplicatedState state) {
    this.state = state;
  }

  /** Begins an attempt of the app's master, and returns its number. Earlier attempts are fenced. */
  public Future<Integer> attach(AppRequest app) {
    return state.decide((engine, now) -> engine.attachMaster(app.authorizeId(engine)));
  }

  /** Takes one call of an attempt. The answer comes among that attempt's events. */
  public Future<?> call(AppRequest app, int attempt, long number, MasterCall call) {
    return state.decide(
        (engine, now) -> engine.callAsMaster(app.authorizeId(engine), attempt, number, call, now));
  }

  /** Pushes an attempt's events. Running the result ends the stream. */
  public Future<Runnable> listen(
      AppRequest app, int attempt, Consumer<MasterEvent> listener, Consumer<Refusal> onLoss) {
    Loop callers = state.callersLoop();
    return state.onController(
        active ->
            active.connectMaster(
                app::authorizeId,
                attempt,
                event -> callers.execute(() -> listener.accept(event)),
                reason -> callers.execute(() -> onLoss.accept(reason))));
  }
}
