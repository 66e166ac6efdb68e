package io.weft.server.doctor;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.FolderLock;
import io.weft.cluster.host.Network;
import io.weft.nm.NodeManagerSettings;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.jvm.Jdks;
import io.weft.nm.launch.SandboxTrial;
import io.weft.nm.launch.Spawner;
import io.weft.nm.launch.VerticleLaunch;
import io.weft.nm.logs.LogFile;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Accounts;
import io.weft.protocol.Jdk;
import io.weft.protocol.document.IoErrors;
import io.weft.server.NodeManagerDaemon;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Checks this host, for the daemons that are set up on it. */
public final class HostChecks {
  private static final long PROBE_BYTES = 8 * Sizes.KIB;

  private final List<Check> checks = new ArrayList<>();

  private HostChecks() {}

  public static List<Check> of(List<InstalledDaemon> daemons) throws IOException {
    HostChecks host = new HostChecks();
    if (daemons.isEmpty()) {
      host.checks.add(
          Check.ok("settings", "no daemon is set up here; name one's file with --config"));
      host.checkCgroups(null);
    }
    for (InstalledDaemon daemon : daemons) {
      host.checks.add(Check.ok("settings", daemon.file() + " sets up " + daemon.id()));
      host.checkPorts(daemon);
      host.checkDisk(daemon);
      if (daemon.node() != null) {
        host.checkNode(daemon, daemon.node());
      }
    }
    daemons.stream()
        .flatMap(daemon -> daemon.managers().stream())
        .distinct()
        .forEach(host::checkReachable);
    return host.checks;
  }

  private void checkPorts(InstalledDaemon daemon) throws IOException {
    Optional<ProcessHandle> running = FolderLock.holder(daemon.dataDir());
    Network network = daemon.network();
    if (running.isPresent()) {
      checks.add(Check.ok("ports", daemon.id() + " has them, as process " + running.get().pid()));
      return;
    }
    try {
      network.checkPort("httpPort", network.httpPort());
      network.checkPort("busPort", network.busPort());
      if (daemon.node() == null) {
        network.checkPort("memberPort", network.memberPort());
      }
      checks.add(
          Check.ok("ports", daemon.id() + " is not running, and can listen on " + network.host()));
    } catch (Refusal taken) {
      checks.add(Check.fail("ports", daemon.id() + " " + taken.getMessage()));
    }
  }

  private void checkDisk(InstalledDaemon daemon) throws IOException {
    long free = Files.getFileStore(daemon.nearestFolder()).getUsableSpace();
    String finding = daemon.dataDir() + " has " + Sizes.format(free) + " free";
    checks.add(
        free >= daemon.minFreeBytes()
            ? Check.ok("disk", finding)
            : Check.fail(
                "disk",
                finding
                    + ", and "
                    + daemon.id()
                    + " takes no work below "
                    + Sizes.format(daemon.minFreeBytes())));
  }

  private void checkNode(InstalledDaemon daemon, NodeManagerSettings settings) throws IOException {
    if (settings.containers().cgroups()) {
      checkCgroups(settings.containers().cgroupBase());
    } else {
      checks.add(Check.warn("cgroups", "containers.cgroups is off, so only memory is limited"));
    }
    Sandboxes sandboxes = trySandboxes(daemon, settings);
    checks.add(
        sandboxes.noSandbox() == null
            ? Check.ok("sandbox", "each container gets one")
            : Check.warn("sandbox", "containers see each other, since " + sandboxes.noSandbox()));
    checks.add(
        sandboxes.noImages() == null
            ? Check.ok("images", "containers can run in images")
            : Check.warn("images", "the node runs none, since " + sandboxes.noImages()));
    checkUsers(settings.users(), sandboxes.noSandbox() == null);
    checkJdks(settings.jdks());
    try {
      checks.add(Check.ok("spawner", "containers are started through " + Spawner.tryPerl()));
    } catch (Refusal missing) {
      checks.add(Check.fail("spawner", missing.getMessage()));
    }
    if (Files.isWritable(daemon.nearestFolder())) {
      Path probe =
          Files.write(
              Files.createTempFile(daemon.nearestFolder(), "probe", null),
              new byte[(int) PROBE_BYTES]);
      checks.add(
          LogFile.punchHole(probe, PROBE_BYTES)
              .map(problem -> Check.warn("logs", "rotation frees no disk here: " + problem))
              .orElse(Check.ok("logs", "rotation frees their disk")));
      Files.delete(probe);
    }
    if (!settings.health().script().isEmpty()) {
      checks.add(
          settings
              .health()
              .runScript()
              .map(problem -> Check.fail("health", problem))
              .orElse(Check.ok("health", "the script passes")));
    }
  }

  /** The trial gets a folder of its own, on the node's disk if this command may write there. */
  private static Sandboxes trySandboxes(InstalledDaemon daemon, NodeManagerSettings settings)
      throws IOException {
    Path scratch =
        Files.isWritable(daemon.nearestFolder())
            ? Files.createTempDirectory(daemon.nearestFolder(), "probe")
            : Files.createTempDirectory("weft-probe");
    try {
      return SandboxTrial.run(
          settings.containers().sandbox(),
          settings.file(),
          NodeFolder.create(scratch.toRealPath(), false),
          settings.jdks());
    } finally {
      Disk.deleteTree(scratch);
    }
  }

  private void checkJdks(Jdks jdks) {
    checks.add(
        Check.ok(
            "java",
            jdks.usable().stream()
                .map(jdk -> jdk.version() + " in " + jdk.home())
                .collect(Collectors.joining(", "))));
    for (Jdk jdk : jdks.unreadable()) {
      checks.add(
          Check.warn(
              "java",
              jdk.home()
                  + " is not offered, since containers' users cannot read it; install it where all may, such as /opt"));
    }
  }

  private void checkCgroups(@Nullable Path base) throws IOException {
    Isolation isolation = Isolation.detect("weft-doctor-" + ProcessHandle.current().pid(), base);
    isolation.root().removeIfEmpty();
    checks.add(
        NodeManagerDaemon.pollingNotice(isolation.description())
            .map(
                notice ->
                    Check.warn("cgroups", "a node started like this command would be " + notice))
            .orElse(Check.ok("cgroups", isolation.description())));
  }

  private void checkUsers(Accounts.Rules rules, boolean sandboxed) {
    if (!rules.dropsRoot()) {
      checks.add(
          Check.warn(
              "users",
              "started like this command, containers run as "
                  + System.getProperty("user.name")
                  + (sandboxed && !FileOwners.isRoot()
                      ? ", and can change that user's files"
                      : ", and can read the cluster's key")));
      return;
    }
    try {
      Accounts.check(rules);
      VerticleLaunch.requireRuntimeReadable();
      checks.add(
          Check.ok(
              "users",
              "containers run as " + requireNonNullElse(rules.runAs(), "their submitters")));
    } catch (IOException | Refusal e) {
      checks.add(Check.fail("users", IoErrors.describe(e)));
    }
  }

  private void checkReachable(InetSocketAddress manager) {
    String address = Network.address(manager);
    try {
      Network.connect(manager).close();
      checks.add(Check.ok("reachability", "the member port " + address + " is open"));
    } catch (IOException e) {
      checks.add(
          Check.fail(
              "reachability",
              "nothing answers at %s (%s); start that ResourceManager, or correct 'resourceManagers'"
                  .formatted(address, IoErrors.cause(e))));
    }
  }
}
