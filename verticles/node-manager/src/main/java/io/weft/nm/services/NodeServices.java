package io.weft.nm.services;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.node.LocalContainer;
import io.weft.api.node.NodeService;
import io.weft.api.node.NodeServiceHost;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.SettingTypes;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.store.ContainerOwner;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.Codec;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notifies the node services of the node's apps and containers. Calls block unless they say
 * otherwise, and any thread may make them.
 */
public final class NodeServices {
  private static final Logger LOG = LoggerFactory.getLogger(NodeServices.class);

  /**
   * The services that have been notified of an app. The record is stored, so that they are notified
   * of the app's end even after a restart.
   */
  record AppRecord(int version, String user, List<String> services) {}

  private record Hosted(LocalContainer container, Map<String, String> payloads) {}

  private interface Call {
    void on(NodeService service) throws IOException;
  }

  private final Map<String, NodeService> services = new TreeMap<>();
  private final Map<AppId, AppRecord> apps = new ConcurrentSkipListMap<>();
  private final Set<AppId> appsWithData = new ConcurrentSkipListSet<>();
  private final Map<ContainerId, Hosted> containers = new ConcurrentHashMap<>();
  private final NodeFolder folder;

  public NodeServices(NodeFolder folder, List<NodeService> all) {
    this.folder = folder;
    for (NodeService service : all) {
      if (services.put(SettingTypes.name(service.name()), service) != null) {
        throw Refusal.failed(
            "two node services are named '" + service.name() + "'; remove one from the plugins");
      }
    }
  }

  /**
   * Starts each service with its own folder and settings, and notifies it again of the apps that it
   * knew before.
   */
  public void start(NodeServiceContext context) throws IOException {
    for (String name : context.settings().keySet()) {
      if (!services.containsKey(name)) {
        throw Refusal.invalid(
            "the settings name the node service '"
                + name
                + "', but the plugins hold only "
                + services.keySet());
      }
    }
    for (String name : services.keySet()) {
      NodeServiceHost host = context.hostOf(name, folder.createServiceFolder(name));
      call(name, service -> service.start(host));
    }
    for (Path file : Disk.list(folder.apps())) {
      AppId app = AppId.parse(file.getFileName().toString()).orElse(null);
      if (app == null) {
        Files.delete(file);
      } else {
        AppRecord record = NodeFolder.read(file, AppRecord.class);
        apps.put(app, record);
        record
            .services()
            .forEach(name -> callOrWarn(name, service -> service.appStarted(app, record.user())));
        record.services().forEach(name -> checkForData(name, app));
      }
    }
  }

  public void stop() {
    services.keySet().forEach(name -> callOrWarn(name, NodeService::stop));
  }

  /** The addresses of the services that listen, by name. This does not block. */
  public Map<String, String> addresses() {
    Map<String, String> addresses = new TreeMap<>();
    services.forEach(
        (name, service) -> service.address().ifPresent(address -> addresses.put(name, address)));
    return addresses;
  }

  /** Reads a URL of a kind that only a service knows. */
  public InputStream open(URI url, String user, Supplier<Socket> sockets) throws IOException {
    String scheme = url.getScheme().toLowerCase(Locale.ROOT);
    NodeService reader =
        services.values().stream()
            .filter(service -> service.schemes().contains(scheme))
            .findFirst()
            .orElseThrow(
                () -> new LaunchFailure("its node has no service that reads " + scheme + ": URLs"));
    List<InputStream> opened = new ArrayList<>();
    call(reader.name(), service -> opened.add(service.open(url, user, sockets)));
    return opened.get(0);
  }

  /** The apps for which a service may keep something. This does not block. */
  public Set<AppId> apps() {
    return apps.keySet();
  }

  /** The users who own the {@link #apps}. This does not block. */
  public Map<AppId, String> owners() {
    return apps.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, each -> each.getValue().user()));
  }

  /** Where the services keep an app's files, as far as they name a folder after it. */
  public List<Path> foldersOf(AppId app) {
    return services.keySet().stream()
        .map(name -> folder.serviceFolder(name).resolve(app.toString()))
        .toList();
  }

  /** Whether a service keeps data that the app may still read. This does not block. */
  public boolean keepsData(AppId app) {
    return appsWithData.contains(app);
  }

  /**
   * What a ResourceManager must know about the services when the node joins. This does not block.
   */
  public Stream<NodeEvent> status() {
    return Stream.concat(
        apps.keySet().stream().map(NodeEvent.Serves::new),
        appsWithData.stream().map(NodeEvent.KeepsData::new));
  }

  /** The services to notify of a launch, with their payloads. This does not block. */
  public Map<String, String> payloadsFor(Launch launch) throws LaunchFailure {
    Map<String, String> payloads = new TreeMap<>(launch.nodeServices());
    for (String name : payloads.keySet()) {
      if (!services.containsKey(name)) {
        throw new LaunchFailure(
            "its node has no service '" + name + "', but only " + services.keySet());
      }
    }
    services.values().stream()
        .filter(NodeService::hearsOfAll)
        .forEach(service -> payloads.putIfAbsent(service.name(), ""));
    return payloads;
  }

  /**
   * Notifies the services that a container is starting, and returns the variables that they give
   * the container.
   */
  public Map<String, String> starting(ContainerId id, ContainerOwner owner) throws IOException {
    Map<String, String> variables = new TreeMap<>();
    adopt(id, owner);
    for (Map.Entry<String, String> payload : owner.services().entrySet()) {
      notifyAppStarted(owner, payload.getKey());
      call(
          payload.getKey(),
          service ->
              variables.putAll(service.containerStarting(local(id, owner), payload.getValue())));
    }
    return variables;
  }

  /**
   * Begins to track a container, so that the services are notified of its end. This does not block.
   */
  public void adopt(ContainerId id, ContainerOwner owner) {
    if (!owner.services().isEmpty()) {
      containers.put(id, new Hosted(local(id, owner), owner.services()));
    }
  }

  /** Whether a service has yet to be notified of the container's end. This does not block. */
  public boolean tracks(ContainerId id) {
    return containers.containsKey(id);
  }

  public void ended(ContainerId id, Exit exit) {
    Hosted hosted = containers.get(id);
    if (hosted != null) {
      hosted
          .payloads()
          .forEach(
              (name, payload) ->
                  callOrWarn(
                      name, service -> service.containerEnded(hosted.container(), payload, exit)));
      hosted.payloads().keySet().forEach(name -> checkForData(name, hosted.container().app()));
      forget(id);
    }
  }

  /** Stops tracking a container, without notifying the services. This does not block. */
  public void forget(ContainerId id) {
    containers.remove(id);
  }

  /** Returns false, and does nothing, while a container of the app is still here. */
  public boolean appOver(AppId app) throws IOException {
    AppRecord record;
    synchronized (this) {
      if (containers.values().stream().anyMatch(hosted -> hosted.container().app().equals(app))) {
        return false;
      }
      record = apps.remove(app);
      appsWithData.remove(app);
    }
    // This runs outside the lock, since a service may have much to remove, and launches need the
    // lock.
    if (record != null) {
      record.services().forEach(name -> callOrWarn(name, service -> service.appEnded(app)));
      Files.deleteIfExists(folder.apps().resolve(app.toString()));
    }
    return true;
  }

  private void checkForData(String name, AppId app) {
    callOrWarn(
        name,
        service -> {
          if (!appsWithData.contains(app) && service.keepsData(app)) {
            appsWithData.add(app);
          }
        });
  }

  private synchronized void notifyAppStarted(ContainerOwner owner, String name) throws IOException {
    List<String> notified =
        Optional.ofNullable(apps.get(owner.app())).map(AppRecord::services).orElse(List.of());
    if (!notified.contains(name)) {
      AppRecord record =
          new AppRecord(
              NodeFolder.VERSION,
              owner.user(),
              Stream.concat(notified.stream(), Stream.of(name)).toList());
      Disk.replace(folder.apps().resolve(owner.app().toString()), Codec.encode(record));
      // If this fails, the app's next container tries again, and the app's end still removes the
      // file.
      apps.put(owner.app(), new AppRecord(NodeFolder.VERSION, owner.user(), notified));
      call(name, service -> service.appStarted(owner.app(), owner.user()));
      apps.put(owner.app(), record);
    }
  }

  private LocalContainer local(ContainerId id, ContainerOwner owner) {
    return new LocalContainer(
        id,
        owner.app(),
        owner.user(),
        folder.workDir(id),
        owner.account() == null
            ? null
            : new LocalContainer.UnixUser(owner.account().uid(), owner.account().gid()));
  }

  private void callOrWarn(String name, Call call) {
    try {
      call(name, call);
    } catch (LaunchFailure e) {
      LOG.warn("{}", e.getMessage());
    }
  }

  /**
   * A stored name may belong to a service that has since been removed from the plugins. Such a
   * service is skipped.
   */
  private void call(String name, Call call) throws LaunchFailure {
    NodeService service = services.get(name);
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    try {
      if (service != null) {
        Thread.currentThread().setContextClassLoader(service.getClass().getClassLoader());
        call.on(service);
      }
    } catch (IOException | RuntimeException | LinkageError | AssertionError e) {
      throw new LaunchFailure("the node service '" + name + "' failed: " + IoErrors.describe(e));
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }
  }
}
