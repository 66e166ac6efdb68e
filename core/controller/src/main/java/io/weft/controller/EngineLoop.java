package io.weft.controller;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.engine.Engine;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.journal.LeaderLease;
import io.weft.protocol.Loop;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Calls the engine on its one thread, and holds every effect, reply and refusal back until the
 * commit.
 */
final class EngineLoop {
  /** Keeps a huge ask from holding up heartbeats and other users. */
  private static final int GRANTS_PER_BATCH = 2000;

  private final Loop loop;
  private final Engine engine;
  private final CommitQueue commits;
  private final Consumer<Effect> effects;
  private final Consumer<Throwable> onFatal;
  private Promise<Void> nextChange = Promise.promise();
  private long announcedChanges;
  private @Nullable Refusal stopped;

  EngineLoop(
      Loop loop,
      Engine engine,
      LeaderLease lease,
      long maxQueuedBytes,
      Consumer<Effect> effects,
      Consumer<Throwable> onFatal) {
    this.loop = loop;
    this.engine = engine;
    this.effects = effects;
    this.onFatal = onFatal;
    this.commits = new CommitQueue(loop, lease, maxQueuedBytes, this::place);
  }

  <R> Future<R> decide(EngineCall<R> call) {
    return commits.isFull() || commits.isOverByteLimit() ? refuse() : run(call);
  }

  /**
   * Like {@link #decide}, without the limit on bytes. A refusal would end the node's session, so
   * {@link #isBehind} slows the node down instead.
   */
  <R> Future<R> decideForNode(EngineCall<R> call) {
    return commits.isFull() ? refuse() : run(call);
  }

  /** Whether nodes should wait for the commit before they send more. */
  boolean isBehind() {
    return commits.isBehind();
  }

  Future<Void> awaitChange(long seen) {
    return stopped != null || engine.reports().changes() != seen
        ? Future.succeededFuture()
        : nextChange.future();
  }

  long millisSinceConfirmed() {
    return commits.millisSinceConfirmed();
  }

  boolean tryHeartbeat(String node) {
    return stopped == null && engine.tryHeartbeat(node);
  }

  void disconnect(String node) {
    engine.disconnect(node);
  }

  void unfollow(AppId app) {
    engine.unfollow(app);
  }

  void deregister(String node) {
    engine.deregister(node);
  }

  /** Stops for good, since the engine's state may now differ from the journal's. */
  void stop(Refusal reason) {
    stopped = reason;
    commits.abandon(reason);
    nextChange.tryComplete();
  }

  private <R> Future<R> run(EngineCall<R> call) {
    if (stopped != null) {
      return Future.failedFuture(stopped);
    }
    Promise<R> reply = Promise.promise();
    try {
      Decision<R> decision = call.on(engine, loop.wallMillis());
      // The reply goes first: it opens the session or the stream that the effects may need.
      commits
          .add(decision.entries())
          .onComplete(
              committed -> {
                reply.complete(decision.reply());
                try {
                  decision.effects().forEach(effects);
                } catch (RuntimeException | Error bug) {
                  stopOnBug(bug);
                }
              },
              reply::fail);
      announceChange();
    } catch (Refusal refusal) {
      commits.add(List.of()).onComplete(committed -> reply.fail(refusal), reply::fail);
    } catch (RuntimeException | Error bug) {
      reply.fail(stopOnBug(bug));
    }
    return reply.future();
  }

  private static <R> Future<R> refuse() {
    return Future.failedFuture(
        Refusal.unavailable("the ResourceManager's journal is behind; try again shortly"));
  }

  private Refusal stopOnBug(Throwable bug) {
    Refusal failed = Refusal.unavailable("the ResourceManager failed; see its log");
    stop(failed);
    onFatal.accept(bug);
    return failed;
  }

  /**
   * Runs one placement pass for all the changes in a batch, so that the grants share the batch's
   * sync.
   */
  private void place() {
    run((engine, now) -> engine.place(GRANTS_PER_BATCH, now))
        .onSuccess(
            moreMayFit -> {
              if (moreMayFit) {
                commits.add(List.of());
              }
            });
  }

  /**
   * Wakes the callers of {@link #awaitChange}. This is safe before the commit, because they must
   * read next, and a read waits for the commit.
   */
  private void announceChange() {
    if (engine.reports().changes() != announcedChanges) {
      announcedChanges = engine.reports().changes();
      Promise<Void> awaited = nextChange;
      nextChange = Promise.promise();
      awaited.complete();
    }
  }
}
