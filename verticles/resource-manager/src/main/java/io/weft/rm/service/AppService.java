package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.controller.Follower;
import io.weft.engine.apps.ServiceChanges;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.Loop;
import io.weft.protocol.document.Value;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.StorageReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.access.Token;
import io.weft.rm.blobs.BlobIntake;
import io.weft.rm.blobs.Blobs;
import io.weft.rm.state.ReplicatedState;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Submits apps, and changes and follows them for those who may manage them. */
public final class AppService {
  /** What a deleted app held on the disk, and whose it was. */
  public record DeletedApp(StorageReport.OfApp held, String user) {}

  private interface VersionChange {
    SubmitReport decide(ServiceChanges changes, App app, long nowMillis);
  }

  private final ReplicatedState state;
  private final Blobs blobs;
  private final BlobIntake intake;
  private final SpecUploads uploads;

  AppService(ReplicatedState state, Blobs blobs, BlobIntake intake) {
    this.state = state;
    this.blobs = blobs;
    this.intake = intake;
    this.uploads = new SpecUploads(state, blobs);
  }

  /** Reads a request's spec, whose paths stand for the attached uploads. */
  public Future<AppSpec> readSpec(Caller caller, Value document, List<FileRef> attached) {
    return new SpecReader(blobs.store(), uploads::replicateOwn).read(caller, document, attached);
  }

  /** Makes an app, or updates the services of the same name that the caller or their group has. */
  public Future<SubmitReport> submit(Caller caller, AppSpec spec, @Nullable String idempotencyKey) {
    return submit(
        new SubmitRequest(caller, spec, MasterSpec.of(spec), idempotencyKey), reports -> {});
  }

  /**
   * Says what a submit of an app or a schedule would do, and changes nothing. The spec may name
   * files that are not uploaded yet, whose sizes are checked if the caller gives them.
   */
  public Future<DryRunReport> dryRun(
      Token token, AppSpec spec, long largestUploadBytes, long uploadBytes) {
    Caller caller = token.caller();
    blobs.disk().requireRoom(0);
    SubmitRequest request = new SubmitRequest(caller, spec, MasterSpec.of(spec), null);
    return intake
        .checkUploads(caller, largestUploadBytes, uploadBytes)
        .compose(
            fit ->
                state.decide(
                    (engine, now) ->
                        spec.schedule() == null
                            ? engine.dryRun(request, now)
                            : engine.withSchedules(
                                schedules -> schedules.dryRun(token.facts(), spec, now))))
        .compose(
            report ->
                state.read(
                    reports ->
                        report.withMissingUploads(
                            AccessPolicy.missingUploads(reports.state(), caller, spec))));
  }

  /**
   * Makes an app whose master the YARN gateway runs. {@code precondition} gets the gateway's view
   * in the same turn of the engine, and may refuse the submit.
   */
  public Future<SubmitReport> submitYarnApp(
      Caller caller, AppSpec spec, String yarnId, Consumer<ClusterView> precondition) {
    return submit(
        new SubmitRequest(caller, spec, MasterSpec.YARN, yarnId),
        reports -> precondition.accept(new ClusterView(reports, ResourceManagerService.GATEWAY)));
  }

  /** With {@code onlyFailed}, the new app inherits the tasks that succeeded, and their outputs. */
  public Future<SubmitReport> rerun(
      AppRequest app, boolean onlyFailed, @Nullable String idempotencyKey) {
    blobs.disk().requireRoom(0);
    return state.decide(
        (engine, now) ->
            engine.rerun(app.caller(), app.authorizeId(engine), onlyFailed, idempotencyKey, now));
  }

  /** {@code service} may be null if the app has only one. */
  public Future<SubmitReport> scale(AppRequest app, @Nullable String service, int instances) {
    return state.decide(
        (engine, now) ->
            engine.scale(app.caller(), app.authorizeId(engine), service, instances, now));
  }

  public Future<SubmitReport> rollBack(AppRequest app, @Nullable String idempotencyKey) {
    return changeVersion(
        app, (changes, found, now) -> changes.rollBack(app.caller(), found, idempotencyKey, now));
  }

  /** A null {@code version} means the one whose canaries run. */
  public Future<SubmitReport> promote(
      AppRequest app, @Nullable Integer version, @Nullable String idempotencyKey) {
    return changeVersion(
        app,
        (changes, found, now) ->
            changes.promote(app.caller(), found, version, idempotencyKey, now));
  }

  /** A null {@code service} means all of the app's services. */
  public Future<SubmitReport> restart(
      AppRequest app, @Nullable String service, boolean pull, @Nullable String idempotencyKey) {
    return changeVersion(
        app,
        (changes, found, now) ->
            changes.restart(app.caller(), found, service, pull, idempotencyKey, now));
  }

  public Future<AppReport> kill(AppRequest app) {
    return state.decide((engine, now) -> engine.kill(app.caller(), app.authorizeId(engine), now));
  }

  public Future<AppReport> move(AppRequest app, String queue) {
    return state.decide(
        (engine, now) -> engine.move(app.caller(), app.authorizeId(engine), queue, now));
  }

  public Future<AppReport> prioritize(AppRequest app, int priority) {
    return state.decide(
        (engine, now) -> engine.prioritize(app.caller(), app.authorizeId(engine), priority, now));
  }

  /** Lengthens the time limits of the app's tasks. The report has the new limits. */
  public Future<AppReport> extend(AppRequest app, Duration by, @Nullable String idempotencyKey) {
    return state.decide(
        (engine, now) -> {
          App found = app.authorize(engine.reports().state());
          return engine.withTimeLimits(
              limits -> limits.extend(app.caller(), found, by, idempotencyKey, now), now);
        });
  }

  /** Forgets an ended app. Its room on this ResourceManager's disk is free when this completes. */
  public Future<DeletedApp> delete(AppRequest app) {
    return state
        .decide(
            (engine, now) ->
                engine.withStorage(
                    storage ->
                        storage.delete(app.caller(), app.authorize(engine.reports().state()), now)))
        .compose(
            deleted ->
                intake.remove(deleted.blobs()).map(new DeletedApp(deleted.app(), deleted.user())));
  }

  /** Makes an app's tasks wait for the reader of their output, for the next few seconds. */
  public Future<AppId> renewReader(AppRequest app) {
    return state.onController(active -> active.renewReader(app::authorizeId));
  }

  /**
   * Pushes an app's whole state and then each change, with no gap. Each update comes with an action
   * that asks for the next. Running the result ends the stream.
   */
  public Future<Runnable> follow(
      AppRequest app, BiConsumer<AppUpdate, Runnable> onUpdate, Consumer<Refusal> onLoss) {
    Loop callers = state.callersLoop();
    Follower follower =
        new Follower() {
          @Override
          public void update(AppUpdate update, Runnable onSent) {
            callers.execute(() -> onUpdate.accept(update, onSent));
          }

          @Override
          public void lost(Refusal reason) {
            callers.execute(() -> onLoss.accept(reason));
          }
        };
    return state.onController(
        active -> active.follow(app.caller().user(), app::authorizeId, follower));
  }

  private Future<SubmitReport> submit(SubmitRequest request, Consumer<Reports> precondition) {
    return uploads.decideOnceSafe(
        request.caller(),
        request.spec(),
        (engine, now) -> {
          precondition.accept(engine.reports());
          return engine.submit(request, now);
        });
  }

  private Future<SubmitReport> changeVersion(AppRequest app, VersionChange change) {
    return state.decide(
        (engine, now) ->
            engine.withVersions(
                app.authorizeId(engine), (changes, found) -> change.decide(changes, found, now)));
  }
}
