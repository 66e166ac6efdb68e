package io.weft.rm;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.Loop;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import java.util.function.Consumer;

/**
 * The ResourceManager's side of masters that run on no node: in a user's JVM, or in the gateway.
 */
public final class OutsideMasters {
  private final ResourceManagerVerticle manager;

  public OutsideMasters(ResourceManagerVerticle manager) {
    this.manager = manager;
  }

  /** Begins an attempt, and answers with its number. */
  public Future<Integer> attach(Caller caller, String app) {
    return manager.decide((engine, now) -> engine.attach(caller, app));
  }

  public Future<?> call(Caller caller, String app, int attempt, long number, MasterCall call) {
    return manager.decide(
        (engine, now) -> engine.callAsMaster(caller, app, attempt, number, call, now));
  }

  /** Pushes an attempt's events, on the caller's context. The result stops it. */
  public Future<Runnable> listen(
      Caller caller,
      String app,
      int attempt,
      Consumer<MasterEvent> listener,
      Consumer<Refusal> onLoss) {
    Loop callers = manager.callersLoop();
    return manager.whileActive(
        active ->
            active.listen(
                caller,
                app,
                attempt,
                event -> callers.execute(() -> listener.accept(event)),
                reason -> callers.execute(() -> onLoss.accept(reason))));
  }
}
