package io.weft.rm.state;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ContextLoop;
import io.weft.controller.Controller;
import io.weft.controller.EngineCall;
import io.weft.engine.query.Reports;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Revocations;
import io.weft.engine.tenants.TenantManager;
import io.weft.journal.Journal;
import io.weft.journal.membership.QuorumStatus;
import io.weft.protocol.Loop;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's state, as the parts of one ResourceManager reach it: through the engine while this
 * member is active, and through the journal's committed copy at any time. Any thread may call, and
 * futures complete on the caller's context.
 */
public final class ReplicatedState {
  private final String id;
  private final Context engineContext;
  private final Journal journal;
  private volatile QuorumStatus quorum = QuorumStatus.STARTING;
  private volatile Revocations revocations = Revocations.NONE;
  private volatile @Nullable Controller controller;

  public ReplicatedState(String id, Context engineContext, Journal journal) {
    this.id = id;
    this.engineContext = engineContext;
    this.journal = journal;
  }

  /** A witness never has a controller. */
  public void setController(Controller started) {
    controller = started;
  }

  public Optional<Controller> controller() {
    return Optional.ofNullable(controller);
  }

  public void setQuorum(QuorumStatus latest) {
    quorum = latest;
  }

  public QuorumStatus quorum() {
    return quorum;
  }

  public void setRevocations(Revocations committed) {
    revocations = committed;
  }

  /** The revocations that are committed, as far as this member knows. */
  public Revocations revocations() {
    return revocations;
  }

  /** Calls the engine. The reply waits for the commit, and fails on a member that is not active. */
  public <R> Future<R> decide(EngineCall<R> call) {
    return onController(active -> active.decide(call));
  }

  public <R> Future<R> read(Function<Reports, R> question) {
    return decide(EngineCall.reading(question));
  }

  public Future<Void> withTenants(ObjLongConsumer<TenantManager> call) {
    return decide(
            (engine, now) ->
                engine.withTenants(
                    tenants -> {
                      call.accept(tenants, now);
                      return true;
                    }))
        .mapEmpty();
  }

  /** Reads this member's committed copy, on the journal's thread. */
  public <R> Future<R> readCommitted(Function<ClusterState, R> question) {
    return Future.fromCompletionStage(
        journal.inspect(question), engineContext.owner().getOrCreateContext());
  }

  /** Runs a call on the engine's thread. */
  public <R> Future<R> onController(Function<Controller, Future<R>> call) {
    return new ContextLoop(engineContext).call(() -> call.apply(requireController()));
  }

  public Controller requireController() {
    return controller()
        .orElseThrow(() -> Refusal.unavailable(id + " is not the active ResourceManager"));
  }

  /** Runs tasks on the calling thread's context, so that a listener hears on its own verticle. */
  public Loop callersLoop() {
    return new ContextLoop(engineContext.owner().getOrCreateContext());
  }
}
