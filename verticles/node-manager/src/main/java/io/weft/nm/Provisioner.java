package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import io.weft.agent.Leases;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Serving;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.files.ImageLocalizer;
import io.weft.nm.files.Localizer;
import io.weft.nm.files.OutputUploader;
import io.weft.nm.images.LocalImage;
import io.weft.nm.instance.Instances;
import io.weft.nm.launch.ContainerProcess;
import io.weft.nm.launch.Environment;
import io.weft.nm.launch.LaunchContext;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.services.NodeServices;
import io.weft.nm.store.ContainerOwner;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.AccountCache;
import io.weft.nm.users.WorkDirOwnership;
import io.weft.nm.volumes.VolumeMounts;
import io.weft.protocol.Grant;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives each container its folders, account, image, files, volumes, devices and ports before its
 * launch, and takes them back after its end. Use it on the node's context.
 */
final class Provisioner {
  private static final Logger LOG = LoggerFactory.getLogger(Provisioner.class);

  private final WorkerExecutor workers;
  private final NodeFolder folder;
  private final AccountCache accounts;
  private final Localizer localizer;
  private final ImageLocalizer images;
  private final OutputUploader uploader;
  private final Devices devices;
  private final VolumeMounts volumes;
  private final NodeServices services;
  private final Instances instances;
  private final Consumer<NodeEvent> reporter;

  /** The parts of the node that supply a container. */
  record Parts(
      AccountCache accounts,
      Localizer localizer,
      ImageLocalizer images,
      OutputUploader uploader,
      Devices devices,
      VolumeMounts volumes,
      NodeServices services,
      Instances instances) {}

  Provisioner(
      WorkerExecutor workers, NodeFolder folder, Parts parts, Consumer<NodeEvent> reporter) {
    this.workers = workers;
    this.folder = folder;
    this.accounts = parts.accounts();
    this.localizer = parts.localizer();
    this.images = parts.images();
    this.uploader = parts.uploader();
    this.devices = parts.devices();
    this.volumes = parts.volumes();
    this.services = parts.services();
    this.instances = parts.instances();
    this.reporter = reporter;
  }

  Instances instances() {
    return instances;
  }

  /** The container has to be launched as soon as this completes. */
  Future<LaunchContext> prepare(
      Grant grant, Grant.Command work, String ticket, BooleanSupplier wanted) {
    if (!work.launch().storedSecretNames().isEmpty()) {
      return Future.failedFuture(new LaunchFailure(Secrets.UNFILLED));
    }
    Serving serving = work.launch().serving();
    Leases.Lease lease = instances.openLease();
    DiskTask creation = () -> folder.createFor(grant.id());
    return creation
        .runOn(workers)
        .compose(created -> accounts.of(grant.user()))
        .map(
            account ->
                new Localizer.Request(grant, work.launch(), ticket, account.orElse(null), wanted))
        .compose(request -> supply(request, work))
        .compose(
            ready ->
                serving == null
                    ? Future.succeededFuture(ready)
                    : instances
                        .setUp(grant.id(), work, serving, lease)
                        .map(
                            setup ->
                                new LaunchContext(
                                    grant,
                                    work,
                                    ready.owner(),
                                    ready.variables(),
                                    setup,
                                    ready.image())));
  }

  void close() {
    images.close();
  }

  void adopt(ContainerProcess process) {
    devices.hold(process.id(), process.owner().devices());
    volumes.volumes().adopt(process.id(), process.owner().volumes());
    services.adopt(process.id(), process.owner());
  }

  /**
   * Frees an ended container's ports and devices, uploads its outputs, and notifies the node
   * services. Returns the exit to report, and never fails.
   */
  Future<Exit> release(ContainerProcess process, Exit exit, OutputUploader.Waiter waiter) {
    ContainerId id = process.id();
    instances.ended(id);
    devices.release(id);
    // Other containers need the room at once, and a checkpoint's zip would take even more.
    DiskTask clearing = () -> folder.clearWorkDir(id);
    return (exit.cause() == ExitCause.OUT_OF_DISK
            ? clearing.runOn(workers)
            : Future.<Void>succeededFuture())
        .compose(cleared -> uploader.upload(process, exit, waiter))
        .compose(
            uploaded ->
                notifyServices(
                        id,
                        () -> {
                          process.takeBackFiles();
                          services.ended(id, uploaded);
                        })
                    .map(notified -> beforeReport(process.owner(), uploaded)));
  }

  /** Releases what was set aside for a container that was never launched. */
  Future<Void> abandon(ContainerId id, Exit exit) {
    instances.ended(id);
    devices.release(id);
    return notifyServices(id, () -> services.ended(id, exit));
  }

  /**
   * Tells the node services that an app has ended. If a container of the app is still here, the
   * node reports the app again, and the ResourceManager repeats the order at its next tick.
   */
  void appOver(AppId app) {
    workers
        .executeBlocking(() -> services.appOver(app), false)
        .onComplete(
            done -> {
              if (!done) {
                reporter.accept(new NodeEvent.Serves(app));
              }
            },
            cause -> LOG.warn("cannot forget {}: {}", app, IoErrors.describe(cause)));
  }

  private Future<LaunchContext> supply(Localizer.Request request, Grant.Command work) {
    Image image = work.launch().image();
    // The image comes last, because its pull is shown until the container starts.
    Future<Map<String, String>> item =
        localizer.localize(request).compose(localized -> itemOf(request, work));
    Future<LocalImage> pulled =
        item.compose(
            found -> image == null ? Future.succeededFuture() : images.localize(request, image));
    return pulled
        .compose(ready -> attachVolumes(request, work.launch().serving(), request.wanted()))
        .compose(mounts -> buildContext(request, work, mounts, item.result(), pulled.result()));
  }

  private Future<Map<String, String>> itemOf(Localizer.Request request, Grant.Command work) {
    FileRef items = work.launch().taskFiles().each();
    return items == null
        ? Future.succeededFuture(Map.of())
        : localizer
            .item(request, items, work.task().index())
            .map(line -> Map.of(Environment.ITEM, line));
  }

  private Future<List<VolumeMounts.Mount>> attachVolumes(
      Localizer.Request request, @Nullable Serving serving, BooleanSupplier wanted) {
    return serving == null || serving.volumes().isEmpty() || !wanted.getAsBoolean()
        ? Future.succeededFuture(List.of())
        : volumes.attach(request.grant().id(), request.account());
  }

  private Future<LaunchContext> buildContext(
      Localizer.Request request,
      Grant.Command work,
      List<VolumeMounts.Mount> mounts,
      Map<String, String> item,
      @Nullable LocalImage image) {
    Grant grant = request.grant();
    return devices
        .take(grant.id(), grant.resources())
        .compose(
            held ->
                workers.executeBlocking(
                    () -> {
                      ContainerOwner owner =
                          new ContainerOwner(
                              grant.app(),
                              grant.user(),
                              request.account(),
                              held,
                              services.payloadsFor(work.launch()),
                              item.get(Environment.ITEM),
                              mounts.stream().map(mount -> mount.volume().id()).toList(),
                              image == null ? null : image.key());
                      Map<String, String> variables =
                          new TreeMap<>(services.starting(grant.id(), owner));
                      variables.putAll(devices.variables(held));
                      variables.putAll(item);
                      mounts.forEach(
                          mount ->
                              variables.put(
                                  Serving.variableForVolume(mount.volume().volume()),
                                  mount.path().toString()));
                      if (request.account() != null) {
                        WorkDirOwnership.giveContents(
                            folder.workDir(grant.id()), request.account());
                      }
                      return new LaunchContext(grant, work, owner, variables, null, image);
                    },
                    false))
        .onComplete(
            either -> {
              if (services.tracks(grant.id())) {
                reporter.accept(new NodeEvent.Serves(grant.app()));
              }
            });
  }

  /**
   * A drain must learn of the data that a container has left before it learns of the container's
   * end.
   */
  private Exit beforeReport(ContainerOwner owner, Exit exit) {
    if (services.keepsData(owner.app())) {
      reporter.accept(new NodeEvent.KeepsData(owner.app()));
    }
    return exit.succeeded() ? exit : exit.withItem(owner.item());
  }

  private Future<Void> notifyServices(ContainerId id, DiskTask notification) {
    return !services.tracks(id)
        ? Future.succeededFuture()
        : notification
            .runOn(workers)
            .recover(
                cause -> {
                  LOG.warn(
                      "the node's services do not hear of the end of {}: {}",
                      id,
                      IoErrors.describe(cause));
                  services.forget(id);
                  return Future.succeededFuture();
                });
  }
}
