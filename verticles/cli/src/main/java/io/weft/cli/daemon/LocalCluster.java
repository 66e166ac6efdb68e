package io.weft.cli.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.cluster.Buses;
import io.weft.cluster.Disk;
import io.weft.cluster.FolderLock;
import io.weft.cluster.KeyFiles;
import io.weft.cluster.Network;
import io.weft.nm.NodeSettings;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.process.NodeStore;
import io.weft.protocol.Codec;
import io.weft.rm.ManagerSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A whole cluster on loopback, in one folder. Unlike a real one, it takes its containers with it
 * when it stops.
 */
public final class LocalCluster {
  private static final Duration STOP_GRACE = Duration.ofSeconds(2);
  private static final String CLIENT_SETTINGS = "client.yaml";

  /**
   * What to start.
   *
   * @param port of the API, or 0 for any
   * @param memoryBytes of each node, or null for the host's
   * @param cpus of each node, or null for the host's
   * @param processes whether each daemon gets a process of its own
   * @param cgroups whether the nodes use them where they can
   */
  public record Plan(
      int nodes,
      int port,
      @Nullable Long memoryBytes,
      @Nullable Double cpus,
      boolean processes,
      boolean cgroups) {}

  private final Path folder;
  private final Plan plan;
  private final Teardown teardown;
  private final String name;

  private LocalCluster(Path folder, Plan plan, Teardown teardown) {
    this.folder = folder;
    this.plan = plan;
    this.teardown = teardown;
    // Cgroups are named after the cluster, so two on one host must differ.
    this.name =
        "local-"
            + UUID.nameUUIDFromBytes(folder.toString().getBytes(UTF_8)).toString().substring(0, 8);
  }

  /** Returns the settings for its clients, once every node has joined. */
  public static Path start(Path folder, Plan plan, Teardown teardown, Consumer<Throwable> onFatal)
      throws IOException {
    LocalCluster cluster = new LocalCluster(folder, plan, teardown);
    teardown.uninterrupted(cluster::claim);
    String url =
        plan.processes()
            ? cluster.startProcesses()
            : teardown.uninterrupted(() -> cluster.startHere(onFatal));
    return cluster.write(
        CLIENT_SETTINGS, Map.of("url", url, "tokenFile", "rm/" + ManagerDaemon.ADMIN_TOKEN));
  }

  /**
   * The settings for the clients of the cluster that runs in a folder. They appear once it is
   * ready.
   */
  public static Optional<Path> find(Path folder) throws IOException {
    return FolderLock.holder(folder).map(running -> folder.resolve(CLIENT_SETTINGS));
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
    DaemonProcess.stopHoldersOf(List.of(folder.resolve("rm")));
    for (Path node : nodes) {
      NodeStore.shutDown(node, STOP_GRACE);
    }
    Files.deleteIfExists(folder.resolve(CLIENT_SETTINGS));
  }

  private FolderLock claim() throws IOException {
    FolderLock lock = teardown.add(FolderLock.acquire(folder));
    stopAll(folder); // The last run may have been killed.
    teardown.add(() -> stopAll(folder));
    return lock;
  }

  private String startHere(Consumer<Throwable> onFatal) throws IOException {
    ManagerDaemon manager =
        ManagerDaemon.start(
            ManagerSettings.read(writeManager(plan.port(), 0, 0)), Buses::local, teardown, onFatal);
    for (int node = 1; node <= plan.nodes(); node++) {
      NodeDaemon.startOn(manager.bus(), NodeSettings.read(writeNode(node, List.of())), teardown);
    }
    return manager.url();
  }

  private String startProcesses() throws IOException {
    // The ports are written down, so that a ResourceManager restarted by hand is found again.
    List<Integer> ports = freePorts();
    int httpPort = plan.port() == 0 ? ports.get(0) : plan.port();
    Path managerSettings = writeManager(httpPort, ports.get(1), ports.get(2));
    List<Path> nodeSettings = new ArrayList<>();
    for (int node = 1; node <= plan.nodes(); node++) {
      nodeSettings.add(writeNode(node, List.of(Network.address(Network.LOOPBACK, ports.get(2)))));
      NodeSettings.read(nodeSettings.get(node - 1));
    }
    KeyFiles.readOrCreate(ManagerSettings.read(managerSettings).keyFile());
    Isolation.makeRoomForChildren();
    List<DaemonProcess> daemons = new ArrayList<>();
    daemons.add(
        teardown.uninterrupted(() -> teardown.add(DaemonProcess.spawn("rm", managerSettings))));
    for (Path settings : nodeSettings) {
      daemons.add(teardown.uninterrupted(() -> teardown.add(DaemonProcess.spawn("nm", settings))));
    }
    daemons.forEach(DaemonProcess::awaitReady);
    return Network.ANY_LOOPBACK_PORTS.httpUrl(httpPort);
  }

  private Path writeManager(int httpPort, int busPort, int memberPort) throws IOException {
    Map<String, Object> ports =
        new TreeMap<>(Map.of("httpPort", httpPort, "busPort", busPort, "memberPort", memberPort));
    return write("rm.yaml", Map.of("cluster", name, "dataDir", "rm", "network", ports));
  }

  private Path writeNode(int number, List<String> resourceManagers) throws IOException {
    String id = "node" + number;
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "cluster",
                name,
                "id",
                id,
                "dataDir",
                id,
                "keyFile",
                "rm/cluster.key",
                "resourceManagers",
                resourceManagers));
    settings.put("containers", Map.of("cgroups", plan.cgroups()));
    Optional.ofNullable(plan.memoryBytes()).ifPresent(bytes -> settings.put("memory", bytes));
    Optional.ofNullable(plan.cpus()).ifPresent(cpus -> settings.put("cpus", cpus));
    return write(id + ".yaml", settings);
  }

  /** Each value is written as JSON, which is YAML too. */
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

  private static List<Integer> freePorts() throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket first = new ServerSocket(0, 1, loopback);
        ServerSocket second = new ServerSocket(0, 1, loopback);
        ServerSocket third = new ServerSocket(0, 1, loopback)) {
      return List.of(first.getLocalPort(), second.getLocalPort(), third.getLocalPort());
    }
  }
}
