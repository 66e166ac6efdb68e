package io.weft.rm;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Refusal;
import io.weft.engine.Decision;
import io.weft.engine.Effect;
import io.weft.engine.Engine;
import io.weft.engine.Reports;
import io.weft.rm.journal.Journal;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Calls the engine on its one thread, and lets no effect, reply or refusal out before its commit.
 */
final class EngineLoop {
  /** Keeps a huge ask from holding up heartbeats and other users. */
  private static final int GRANTS_PER_BATCH = 500;

  /** One call to the engine, at the time given. */
  interface Call<R> {
    Decision<R> on(Engine engine, long nowMillis);
  }

  private final Engine engine;
  private final CommitQueue commits;
  private final Consumer<Effect> effects;
  private final Consumer<Throwable> onFatal;
  private boolean stopped;

  EngineLoop(
      Context context,
      Engine engine,
      Journal journal,
      Consumer<Effect> effects,
      Consumer<Throwable> onFatal) {
    this.engine = engine;
    this.effects = effects;
    this.onFatal = onFatal;
    this.commits = new CommitQueue(context, journal, this::place, this::fail);
  }

  <R> Future<R> decide(Call<R> call) {
    return commits.isFull()
        ? Future.failedFuture(
            Refusal.unavailable("the ResourceManager's journal is behind; try again shortly"))
        : run(call);
  }

  <R> Future<R> read(Function<Reports, R> question) {
    return decide(
        (engine, now) -> new Decision<>(List.of(), List.of(), question.apply(engine.reports())));
  }

  void disconnect(String node) {
    engine.disconnect(node);
  }

  void stop() {
    stopped = true;
  }

  /** Stops for good, since the engine's state may now differ from the journal's. */
  void fail(Throwable cause) {
    if (!stopped) {
      stopped = true;
      onFatal.accept(cause);
    }
  }

  private <R> Future<R> run(Call<R> call) {
    if (stopped) {
      return Future.failedFuture(Refusal.unavailable("the ResourceManager is stopping"));
    }
    Promise<R> reply = Promise.promise();
    try {
      Decision<R> decision = call.on(engine, System.currentTimeMillis());
      // The reply goes first: it opens the session or the stream that the effects may need.
      commits.add(
          decision.entries(),
          () -> {
            reply.complete(decision.reply());
            decision.effects().forEach(effects);
          });
    } catch (Refusal refusal) {
      commits.add(List.of(), () -> reply.fail(refusal));
    } catch (RuntimeException bug) {
      fail(bug);
      reply.fail(Refusal.unavailable("the ResourceManager failed; see its log"));
    }
    return reply.future();
  }

  /** One pass for all that a batch changed, so its grants share the batch's sync. */
  private void place() {
    run((engine, now) -> engine.place(GRANTS_PER_BATCH, now))
        .onSuccess(
            moreMayFit -> {
              if (moreMayFit) {
                commits.add(List.of(), () -> {});
              }
            });
  }
}
