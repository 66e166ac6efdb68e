package io.weft.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.FolderLock;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.KeyFiles;
import io.weft.nm.NodeManagerSettings;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.launch.ContainerRecovery;
import io.weft.protocol.Codec;
import io.weft.rm.hazelcast.ResourceManagerBus;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.sdk.internal.ClientSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a whole cluster on loopback, with all its files in one folder. Unlike a real cluster, a
 * local cluster stops its containers when it stops.
 */
public final class LocalCluster {
  private static final Duration STOP_GRACE = Duration.ofSeconds(2);
  private static final String KEY_FILE = "cluster.key";
  private static final int PORTS_PER_MANAGER = 5;

  /** Low, because a temporary folder is often small and there is no other node to turn to. */
  private static final String MIN_FREE_DISK = "4MiB";

  /**
   * What to start.
   *
   * @param port of the first ResourceManager's API, or 0 for any
   * @param memoryBytes of each node, or null for the host's
   * @param cpus of each node, or null for the host's
   * @param processes whether each daemon gets a process of its own
   * @param cgroups whether the nodes use cgroups where they can
   * @param demoQueues the demo's queue file, which holds only for this run, or null outside the
   *     demo. The demo's nodes stand in racks of two.
   * @param yarn whether the cluster has the YARN gateway
   */
  public record Plan(
      int managers,
      int nodes,
      int port,
      @Nullable Long memoryBytes,
      @Nullable Double cpus,
      boolean processes,
      boolean cgroups,
      @Nullable Path demoQueues,
      boolean yarn) {}

  private final Path folder;
  private final Plan plan;
  private final Teardown teardown;
  private final String name;

  private LocalCluster(Path folder, Plan plan, Teardown teardown) {
    this.folder = folder;
    this.plan = plan;
    this.teardown = teardown;
    // Cgroups are named after the cluster, so two clusters on one host need different names.
    this.name =
        "local-"
            + UUID.nameUUIDFromBytes(folder.toString().getBytes(UTF_8)).toString().substring(0, 8);
  }

  /** Starts the cluster. Returns the file of its client settings, once every node has joined. */
  public static Path start(Path folder, Plan plan, Teardown teardown, Consumer<Throwable> onFatal)
      throws IOException {
    return start(folder, plan, teardown, onFatal, manager -> {});
  }

  /** {@code beforeStop} is the first step of the stop of a cluster that runs in this JVM. */
  static Path start(
      Path folder,
      Plan plan,
      Teardown teardown,
      Consumer<Throwable> onFatal,
      Consumer<ResourceManagerDaemon> beforeStop)
      throws IOException {
    LocalCluster cluster = new LocalCluster(folder, plan, teardown);
    teardown.uninterrupted(cluster::lockFolder);
    // A new key would not open a journal, and the ResourceManager says which key is missing.
    if (Files.notExists(folder.resolve(stem(1)).resolve("journal"))) {
      KeyFiles.readOrCreate(folder.resolve(KEY_FILE));
    }
    List<String> urls =
        plan.processes()
            ? cluster.startProcesses()
            : List.of(teardown.uninterrupted(() -> cluster.startInThisJvm(onFatal, beforeStop)));
    String token =
        Files.readString(folder.resolve(stem(1)).resolve(ResourceManagerDaemon.ADMIN_TOKEN))
            .strip();
    return cluster.write(ClientSettings.FILE, Map.of("url", urls, "token", token));
  }

  /** How many ResourceManagers keep the history in a folder. */
  public static int managersIn(Path folder) {
    return Stream.of(2, 3)
            .anyMatch(number -> Files.exists(folder.resolve(stem(number)).resolve("journal")))
        ? 3
        : 1;
  }

  /**
   * The file of client settings, if a cluster runs in this folder. The file exists only once the
   * cluster is ready.
   */
  public static Optional<Path> find(Path folder) throws IOException {
    return FolderLock.holder(folder).map(running -> folder.resolve(ClientSettings.FILE));
  }

  /**
   * Stops whatever still runs from a cluster's folder, also daemons that were restarted by hand.
   */
  static void stopAll(Path folder) throws IOException {
    List<Path> dataDirs = Disk.list(folder).stream().filter(Files::isDirectory).toList();
    // Nodes go first, so that they never miss their ResourceManager.
    List<Path> nodes =
        dataDirs.stream()
            .filter(path -> path.getFileName().toString().matches("node\\d+"))
            .toList();
    DaemonProcess.stopHoldersOf(nodes);
    DaemonProcess.stopHoldersOf(
        Stream.of(1, 2, 3).map(number -> folder.resolve(stem(number))).toList());
    for (Path node : nodes) {
      ContainerRecovery.shutDown(node, STOP_GRACE);
    }
    Files.deleteIfExists(folder.resolve(ClientSettings.FILE));
  }

  private FolderLock lockFolder() throws IOException {
    FolderLock lock = teardown.add(FolderLock.acquire(folder));
    stopAll(folder); // The last run may have been killed.
    teardown.add(() -> stopAll(folder));
    return lock;
  }

  private String startInThisJvm(
      Consumer<Throwable> onFatal, Consumer<ResourceManagerDaemon> beforeStop) throws IOException {
    ResourceManagerDaemon manager =
        ResourceManagerDaemon.start(
            ResourceManagerSettings.read(
                writeManager(1, List.of(plan.port(), 0, 0, 0, 0), List.of())),
            false,
            ResourceManagerBus::local,
            teardown,
            onFatal);
    for (int node = 1; node <= plan.nodes(); node++) {
      NodeManagerDaemon.startOn(
          manager.bus(), NodeManagerSettings.read(writeNode(node, List.of())), teardown);
    }
    teardown.add(() -> beforeStop.accept(manager));
    return manager.url();
  }

  private List<String> startProcesses() throws IOException {
    // The ports are written down, so that a ResourceManager restarted by hand is found again.
    List<Integer> free = freePorts(PORTS_PER_MANAGER * plan.managers());
    if (plan.port() != 0) {
      free.set(0, plan.port());
    }
    List<List<Integer>> ports =
        IntStream.range(0, plan.managers())
            .mapToObj(
                index -> free.subList(PORTS_PER_MANAGER * index, PORTS_PER_MANAGER * (index + 1)))
            .toList();
    List<String> group =
        ports.stream().map(each -> Network.address(Network.LOOPBACK, each.get(2))).toList();
    Map<Path, String> kinds = new LinkedHashMap<>();
    for (int number = 1; number <= plan.managers(); number++) {
      kinds.put(writeManager(number, ports.get(number - 1), group), "rm");
    }
    for (int number = 1; number <= plan.nodes(); number++) {
      kinds.put(NodeManagerSettings.read(writeNode(number, group)).file(), "nm");
    }
    Isolation.makeRoomForChildren();
    List<DaemonProcess> daemons = new ArrayList<>();
    for (Map.Entry<Path, String> daemon : kinds.entrySet()) {
      daemons.add(
          teardown.uninterrupted(
              () -> teardown.add(DaemonProcess.spawn(daemon.getValue(), daemon.getKey()))));
    }
    daemons.forEach(DaemonProcess::awaitReady);
    return ports.stream().map(each -> Network.ANY_LOOPBACK_PORTS.httpUrl(each.get(0))).toList();
  }

  private static String stem(int manager) {
    return manager == 1 ? "rm" : "rm" + manager;
  }

  private Path writeManager(int number, List<Integer> ports, List<String> group)
      throws IOException {
    Map<String, Object> network =
        new TreeMap<>(
            Map.of("httpPort", ports.get(0), "busPort", ports.get(1), "memberPort", ports.get(2)));
    Map<String, Object> settings = daemonSettings("rm" + number, stem(number), group);
    settings.put("network", network);
    settings.put(
        "yarn",
        new TreeMap<>(
            Map.of(
                "enabled", plan.yarn(), "clientPort", ports.get(3), "masterPort", ports.get(4))));
    settings.put("minFreeDisk", MIN_FREE_DISK);
    Optional.ofNullable(plan.demoQueues())
        .ifPresent(file -> settings.put("queues", file.toString()));
    return write(stem(number) + ".yaml", settings);
  }

  private Path writeNode(int number, List<String> resourceManagers) throws IOException {
    String id = "node" + number;
    Map<String, Object> settings = daemonSettings(id, id, resourceManagers);
    settings.put("containers", Map.of("cgroups", plan.cgroups()));
    settings.put("health", Map.of("minFreeDisk", MIN_FREE_DISK));
    if (plan.yarn()) {
      settings.put("nodeServices", Map.of("yarn", Map.of()));
    }
    if (FileOwners.isRoot()) {
      settings.put("users", Map.of("runAs", "root"));
    }
    Optional.ofNullable(plan.memoryBytes()).ifPresent(bytes -> settings.put("memory", bytes));
    Optional.ofNullable(plan.cpus()).ifPresent(cpus -> settings.put("cpus", cpus));
    if (plan.demoQueues() != null) {
      settings.put("rack", "rack" + (number + 1) / 2);
    }
    return write(id + ".yaml", settings);
  }

  private Map<String, Object> daemonSettings(
      String id, String dataDir, List<String> resourceManagers) {
    return new HashMap<>(
        Map.of(
            "cluster",
            name,
            "id",
            id,
            "dataDir",
            dataDir,
            "keyFile",
            KEY_FILE,
            "resourceManagers",
            resourceManagers));
  }

  /** Writes a settings file. Each value is written as JSON, which is YAML too. */
  private Path write(String file, Map<String, Object> settings) throws IOException {
    StringBuilder yaml =
        new StringBuilder("# Written anew each time that this local cluster starts.\n");
    new TreeMap<>(settings)
        .forEach(
            (key, value) ->
                yaml.append(key)
                    .append(": ")
                    .append(new String(Codec.encode(value), UTF_8))
                    .append('\n'));
    Disk.replace(folder.resolve(file), yaml.toString().getBytes(UTF_8));
    return folder.resolve(file);
  }

  private static List<Integer> freePorts(int count) throws IOException {
    List<ServerSocket> held = new ArrayList<>();
    try {
      while (held.size() < count) {
        held.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
      }
      return held.stream()
          .map(ServerSocket::getLocalPort)
          .collect(Collectors.toCollection(ArrayList::new));
    } finally {
      for (ServerSocket socket : held) {
        socket.close();
      }
    }
  }
}
