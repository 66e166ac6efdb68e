package io.weft.rm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.MasterSpec;
import io.weft.journal.Journal;
import io.weft.protocol.Caller;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.Revocation;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.SubmitReport;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What users and administrators may tell the active ResourceManager to do. Any verticle may call
 * it, and gets the answer on its own context.
 */
public final class Commands {
  private static final Logger LOG = LoggerFactory.getLogger(Commands.class);

  private final Vertx vertx;
  private final Journal journal;
  private final ResourceManagerVerticle manager;

  Commands(Vertx vertx, Journal journal, ResourceManagerVerticle manager) {
    this.vertx = vertx;
    this.journal = journal;
    this.manager = manager;
  }

  public Future<SubmitReport> submit(Caller caller, AppSpec spec, @Nullable String idempotencyKey) {
    manager.disk().requireRoom(0);
    SubmitRequest request = new SubmitRequest(caller, spec, MasterSpec.of(spec), idempotencyKey);
    List<String> uploads = spec.uploads().stream().map(FileRef::sha256).distinct().toList();
    return manager
        .blobs()
        .whilePinned(
            uploads,
            () ->
                (uploads.isEmpty()
                        ? Future.succeededFuture()
                        : manager.onTenancy((tenants, now) -> tenants.requireOwn(caller, uploads)))
                    .compose(
                        own -> Future.all(uploads.stream().map(manager.copies()::spread).toList()))
                    .compose(safe -> manager.decide((engine, now) -> engine.submit(request, now))));
  }

  /** Completes once this member refuses the tokens. */
  public Future<?> revoke(Caller caller, Revocation revocation) {
    return manager
        .onTenancy((tenants, now) -> tenants.revoke(caller, revocation))
        .compose(
            committed ->
                Future.fromCompletionStage(
                    journal.inspect(state -> true), vertx.getOrCreateContext()));
  }

  public Future<SubmitReport> rerun(
      Caller caller, String app, boolean onlyFailed, @Nullable String idempotencyKey) {
    manager.disk().requireRoom(0);
    return manager.decide(
        (engine, now) -> engine.rerun(caller, app, onlyFailed, idempotencyKey, now));
  }

  public Future<SubmitReport> scale(
      Caller caller, String app, @Nullable String service, int instances) {
    return manager.decide((engine, now) -> engine.scale(caller, app, service, instances, now));
  }

  public Future<SubmitReport> rollBack(Caller caller, String app, @Nullable String idempotencyKey) {
    return manager.decide((engine, now) -> engine.rollBack(caller, app, idempotencyKey, now));
  }

  /** Empties a node within a time, or with none, lets it take work again. */
  public Future<NodeReport> drain(Caller caller, String node, @Nullable Duration within) {
    return manager.decide(
        (engine, now) ->
            engine.drain(caller, node, within == null ? null : now + within.toMillis(), now));
  }

  /** Makes an app's tasks wait for the reader of their output, for the next few seconds. */
  public Future<AppId> renewReader(Caller caller, String app) {
    return manager.whileActive(active -> active.renewReader(caller, app));
  }

  public Future<AppReport> kill(Caller caller, String app) {
    return manager.decide((engine, now) -> engine.kill(caller, app, now));
  }

  public Future<AppReport> move(Caller caller, String app, String queue) {
    return manager.decide((engine, now) -> engine.move(caller, app, queue, now));
  }

  public Future<AppReport> prioritize(Caller caller, String app, int priority) {
    return manager.decide((engine, now) -> engine.prioritize(caller, app, priority, now));
  }

  public Future<QueueFileReport> applyQueues(Caller caller, QueueConfig config) {
    return manager
        .decide((engine, now) -> engine.applyQueues(caller, config, now))
        .onSuccess(
            report ->
                LOG.info(
                    "the queue file {} is in force, with the {} scheduler",
                    config.root().source(),
                    report.scheduler()));
  }
}
