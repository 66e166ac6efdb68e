package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.CustomMaster;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.VerticleSpec;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.LocalFolder;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.SavedFiles;
import io.weft.protocol.report.SubmitReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.sdk.internal.ClientSettings;
import io.weft.sdk.internal.CodeJar;
import io.weft.sdk.internal.ExternalMaster;
import io.weft.sdk.internal.OutputFolder;
import io.weft.sdk.internal.Retries;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A client that submits and follows apps. Get one from {@link #connect(Vertx)}. Any thread may use
 * it.
 *
 * <p>Calls outlast a takeover between ResourceManagers: each call is repeated for up to a minute,
 * and takes effect once. A call that fails does so with a {@link Refusal}.
 */
public final class WeftClient {
  private final Vertx vertx;
  private final ApiClient api;
  private final Retries retries;

  private WeftClient(Vertx vertx, ClientSettings settings) {
    this.vertx = vertx;
    this.api = new ApiClient(vertx, settings.urls(), settings.token());
    this.retries = new Retries(vertx, api);
  }

  /**
   * Returns a client of the cluster that the {@code weft} command would use. This call blocks while
   * it reads the settings.
   */
  public static WeftClient connect(Vertx vertx) {
    Path dev = ClientSettings.home().resolve("dev").resolve(ClientSettings.FILE);
    return new WeftClient(
        vertx,
        ClientSettings.discover(() -> Optional.of(dev).filter(Files::exists))
            .orElseThrow(() -> Refusal.unavailable(ClientSettings.NO_CLUSTER)));
  }

  /**
   * Returns a client of a given cluster. {@code urls} may list several ResourceManagers, separated
   * by commas.
   */
  public static WeftClient connect(Vertx vertx, String urls, String token) {
    return new WeftClient(vertx, ClientSettings.of(urls, token));
  }

  /**
   * Uploads a file or a folder, and returns the reference by which a spec names it. The cluster
   * keeps the upload for an hour, or for as long as an app names it.
   */
  public Future<FileRef> upload(Path file) {
    LocalFolder local = new LocalFolder(Path.of(""));
    return withUploads(local, () -> local.describe(file.toString()));
  }

  /**
   * Uploads the jar or the folder that a verticle was loaded from, and returns a launch of that
   * verticle.
   *
   * @param libraries the jars that the verticle needs beside Vert.x and Weft
   */
  public Future<Launch> upload(
      Class<? extends Deployable> verticle, JsonObject config, Path... libraries) {
    Future<FileRef> code =
        vertx
            .executeBlocking(() -> CodeJar.of(verticle), false)
            .compose(
                jar ->
                    upload(jar.path())
                        .eventually(() -> vertx.executeBlocking(jar::discard, false)));
    return Future.all(
            Stream.concat(Stream.of(code), Stream.of(libraries).map(this::upload)).toList())
        .map(uploaded -> Launch.ofVerticle(verticle.getName(), uploaded.list(), config.encode()));
  }

  /** Submits an app. The files that the spec names must have been uploaded. */
  public Future<AppId> submit(AppSpec spec) {
    return deploy(spec).map(Deployment::app);
  }

  /** Submits a spec in YAML or JSON, and uploads the files that it names. */
  public Future<AppId> submit(Path specFile) {
    return uploadSpec(specFile).compose(this::submit);
  }

  /**
   * Submits services as {@link #submit(AppSpec)} does, and also returns what the spec changes in
   * the live app of the same name.
   */
  public Future<Deployment> deploy(AppSpec spec) {
    if (spec.schedule() != null) {
      return Future.failedFuture(
          Refusal.invalid("a spec with 'schedule' makes no app; pass it to schedule()"));
    }
    String key = UUID.randomUUID().toString();
    return retries.of(() -> api.submit(spec, key)).map(WeftClient::deploymentOf);
  }

  /** As {@link #deploy(AppSpec)}, for a spec in YAML or JSON with the files that it names. */
  public Future<Deployment> deploy(Path specFile) {
    return uploadSpec(specFile).compose(this::deploy);
  }

  /** Makes or replaces the schedule of a spec that has one. Its files must have been uploaded. */
  public Future<Void> schedule(AppSpec spec) {
    return spec.schedule() == null
        ? Future.failedFuture(Refusal.invalid("the spec has no 'schedule'"))
        : retries.of(() -> api.schedules().submit(spec)).mapEmpty();
  }

  /** As {@link #schedule(AppSpec)}, for a spec in YAML or JSON with the files that it names. */
  public Future<Void> schedule(Path specFile) {
    return uploadSpec(specFile).compose(this::schedule);
  }

  /**
   * Runs every check of {@link #deploy(AppSpec)}, and fails as that would, but changes nothing.
   * Returns a line for each setting that an update would change, and none for a new app.
   */
  public Future<List<String>> dryRun(AppSpec spec) {
    return retries.of(() -> api.specs().dryRun(spec, Map.of())).map(DryRunReport::changes);
  }

  /** Replaces an app's instances in turn. They may have yet to start when the future completes. */
  public Future<Deployment> restart(AppId app) {
    String key = UUID.randomUUID().toString();
    return retries
        .of(() -> api.specs().restart(app.toString(), null, false, key))
        .map(WeftClient::deploymentOf);
  }

  /**
   * Stores a secret for {@link Launch#withStoredSecrets}. A value of one line loses its newline.
   *
   * @param group the group that gets the secret, or null for a secret of your own
   */
  public Future<Void> setSecret(String name, @Nullable String group, String value) {
    return retries.of(() -> api.secrets().set(name, group, value)).mapEmpty();
  }

  private static Deployment deploymentOf(SubmitReport report) {
    return new Deployment(report.id(), report.version(), report.changes());
  }

  private Future<AppSpec> uploadSpec(Path file) {
    LocalFolder local = new LocalFolder(file.resolveSibling(""));
    return withUploads(local, () -> SpecFormat.read(file, "app", local));
  }

  /**
   * Uploads a master's code, and submits an app that runs the master in the cluster, in a container
   * of the default size.
   */
  public Future<AppId> submit(
      Class<? extends MasterVerticle> master, JsonObject config, Path... libraries) {
    return upload(master, config, libraries)
        .compose(launch -> submit(specOf(master, launch, false)));
  }

  /**
   * Submits an app whose master runs in this JVM, where a debugger can reach it, and follows the
   * app to its end. The app's containers run in the cluster. The master is not on their event bus.
   */
  public Future<Outcome> runHere(MasterVerticle master, JsonObject config, Path... libraries) {
    return upload(master.getClass(), config, libraries)
        .compose(launch -> submit(specOf(master.getClass(), launch, true)))
        .compose(app -> attach(app, master));
  }

  /**
   * Runs, in this JVM, the next attempt of an app whose master is {@code external}, and follows the
   * app to its end. If this master fails, the app waits a minute for another.
   */
  public Future<Outcome> attach(AppId app, MasterVerticle master) {
    return ExternalMaster.run(vertx, api, retries, app, master, () -> awaitEnd(app));
  }

  /** Returns an app's current state. */
  public Future<AppStatus> status(AppId app) {
    return retries.of(() -> api.app(app.toString(), null)).map(AppStatus::of);
  }

  /**
   * Calls the listener with the app's state, and again after each change. The future completes once
   * the app and all its containers have ended.
   */
  public Future<Outcome> follow(AppId app, Consumer<AppStatus> listener) {
    AtomicReference<AppStatus> latest = new AtomicReference<>();
    return retries
        .ofStream(
            alive ->
                api.follow(
                    app.toString(),
                    update -> {
                      alive.run();
                      AppStatus status = AppStatus.of(update.app());
                      latest.set(status);
                      tell(listener, status);
                    }))
        .map(ended -> requireNonNull(requireNonNull(latest.get()).outcome()));
  }

  /** Returns an app's outcome, once the app and all its containers have ended. */
  public Future<Outcome> awaitEnd(AppId app) {
    return follow(app, status -> {});
  }

  /** Kills an app. Its containers may still be stopping when the future completes. */
  public Future<Void> kill(AppId app) {
    return retries.of(() -> api.kill(app.toString())).mapEmpty();
  }

  /** Sends text on an app's event bus, and returns the reply as text. */
  public Future<String> request(AppId app, String address, String body, Duration timeout) {
    return retries
        .of(
            () ->
                api.request(
                    app.toString(),
                    new InstanceRequest.Request(address, body, false, timeout.toMillis())))
        .map(InstanceReply::textOrThrow);
  }

  /**
   * Writes the outputs of the tasks that have succeeded into {@code folder/GROUP/INDEX}. The future
   * fails if the folder of one of those groups already holds other results.
   */
  public Future<Void> fetch(AppId app, Path folder) {
    OutputFolder target = new OutputFolder(folder);
    return retries
        .of(() -> api.outputs(app.toString()))
        .compose(all -> vertx.executeBlocking(() -> target.plan(all), false))
        .compose(plan -> Future.future(done -> fetchNext(app, plan.iterator(), target, done)));
  }

  private void fetchNext(
      AppId app, Iterator<SavedFiles> rest, OutputFolder folder, Promise<Void> done) {
    if (rest.hasNext()) {
      SavedFiles next = rest.next();
      retries
          .of(() -> api.fetch(app.toString(), next, folder, (fetched, due) -> {}))
          .onComplete(written -> fetchNext(app, rest, folder, done), done::fail);
    } else {
      done.complete();
    }
  }

  /**
   * Runs blocking work that describes files to {@code local}, uploads those files, and then returns
   * the work's result.
   */
  private <T> Future<T> withUploads(LocalFolder local, Callable<T> describing) {
    return vertx
        .executeBlocking(describing, false)
        .compose(
            result ->
                Future.join(
                        local.described().entrySet().stream()
                            .map(
                                file ->
                                    retries.of(
                                        () ->
                                            api.upload(
                                                file.getKey().toAbsolutePath(),
                                                file.getValue().sha256(),
                                                sent -> {})))
                            .toList())
                    .map(result))
        .eventually(() -> vertx.executeBlocking(Executors.callable(local::discard), false));
  }

  private static AppSpec specOf(Class<?> master, Launch launch, boolean external) {
    return AppSpec.ofMaster(
        master.getName().replaceFirst(".*[.$]", ""),
        new CustomMaster(launch, VerticleSpec.DEFAULT_SIZE, external));
  }

  /**
   * What a listener throws goes to Vert.x's exception handler. Inside the stream, it would hide the
   * last update, and the stream would be opened again for ever.
   */
  private void tell(Consumer<AppStatus> listener, AppStatus status) {
    try {
      listener.accept(status);
    } catch (RuntimeException thrown) {
      vertx.runOnContext(
          later -> {
            throw thrown;
          });
    }
  }
}
