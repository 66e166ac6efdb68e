package io.weft.nm.isolation;

import static java.util.Objects.requireNonNull;

import io.weft.cluster.host.FileOwners;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How one NodeManager limits its containers.
 *
 * @param root the NodeManager's own groups, beneath which it makes a group for each container
 * @param description the text that {@code weft nodes} shows
 */
public record Isolation(Cgroups root, String description) {
  private static final Logger LOG = LoggerFactory.getLogger(Isolation.class);

  /**
   * The group into which daemons move on v2, since a group cannot both hold processes and hand out
   * controllers.
   */
  private static final String DAEMON_LEAF = "weft-daemons";

  /** The shipped unit that holds containers, and the leaf of the process that keeps it running. */
  private static final String CONTAINERS_UNIT = "weft-containers.service";

  private static final String IDLE_LEAF = "idle";

  public static Isolation polling(String reason) {
    return new Isolation(Cgroups.NONE, "polling (" + reason + ")");
  }

  /**
   * Makes the group {@code name} beneath {@code base} or this process's own group, or falls back to
   * polling.
   */
  public static Isolation detect(String name, @Nullable Path base) {
    if (!Files.exists(Path.of("/proc/self/cgroup"))) {
      return polling("this system has no cgroups");
    }
    try {
      return CgroupMounts.ofThisProcess().folder("memory", base).isPresent()
          ? version1(name, base)
          : version2(prepareVersion2(base), name);
    } catch (IOException e) {
      return polling("no usable cgroups: " + IoErrors.describe(e));
    }
  }

  /** Lets the NodeManagers that this process is about to spawn share its cgroup. */
  public static void makeRoomForChildren() {
    try {
      if (CgroupMounts.ofThisProcess().folder("memory", null).isPresent()) {
        leaveLoginSession();
      } else {
        prepareVersion2(null);
      }
    } catch (IOException e) {
      LOG.debug("each NodeManager will say why it polls", e);
    }
  }

  public static boolean describesPolling(String description) {
    return description.startsWith("polling");
  }

  /**
   * Makes the root again if it has gone, as it does when systemd restarts the unit that holds it.
   * The base belongs to the host, and is never made here.
   */
  public void repair() throws CgroupsUnavailableException {
    try {
      Cgroups base = root.parent();
      Optional<Path> unified = base.folder(Cgroups.UNIFIED);
      Optional<Path> unit = unified.or(() -> base.folder("memory"));
      if (unit.isPresent() && unit.get().endsWith(CONTAINERS_UNIT)) {
        requireRunning(unit.get());
      }
      for (Path folder : root.distinctFolders()) {
        createWritable(folder);
        if (unified.isPresent()) {
          enableControllers(unified.get());
          enableControllers(folder);
        }
      }
    } catch (IOException e) {
      throw new CgroupsUnavailableException(e);
    }
  }

  /**
   * Ends the containers that this node started from an earlier data folder. Call this only once the
   * ResourceManager has accepted the node, since until then the containers may belong to another
   * NodeManager.
   */
  public void removePredecessors(RootName name) throws IOException {
    Cgroups base = root.parent();
    for (String group : base.childNames()) {
      if (name.succeeds(group)) {
        base.child(group).sweep(Set.of());
        base.child(group).removeIfEmpty();
      }
    }
  }

  /**
   * A unit that is stopping has lost its own process, but keeps its cgroup until the last container
   * has ended. A container that started there now would get no SIGTERM, and hold up the stop.
   */
  private static void requireRunning(Path unit) throws IOException {
    if (CgroupFiles.words(unit.resolve(IDLE_LEAF).resolve("cgroup.procs")).isEmpty()
        && CgroupFiles.words(unit.resolve("cgroup.procs")).isEmpty()) {
      throw new IOException(CONTAINERS_UNIT + " is not running; start it");
    }
  }

  /**
   * Whenever a unit's neighbours gain or lose a controller, systemd moves the unit's processes back
   * into the unit's own groups. So containers must belong to a delegated unit, in systemd's own
   * hierarchies too.
   */
  private static Isolation version1(String name, @Nullable Path base) throws IOException {
    if (base == null) {
      leaveLoginSession();
    }
    CgroupMounts mounts = CgroupMounts.ofThisProcess();
    Map<String, Optional<Path>> parents = new TreeMap<>();
    CgroupV1.CONTROLLERS.forEach(each -> parents.put(each, mounts.folder(each, base)));
    if (base != null && FileOwners.isRoot()) {
      parents.put(CgroupV1.SYSTEMD, mounts.folder(CgroupV1.SYSTEMD, base));
      parents.put(CgroupV1.HYBRID, mounts.folder(Cgroups.UNIFIED, base));
    }
    Map<String, String> folders = new TreeMap<>();
    for (Map.Entry<String, Optional<Path>> each : parents.entrySet()) {
      Path parent = each.getValue().orElse(null);
      if (parent != null && (each.getKey().equals("memory") || Files.isWritable(parent))) {
        folders.put(each.getKey(), createWritable(parent.resolve(name)).toString());
      }
    }
    return new Isolation(
        new Cgroups(folders), describe("cgroup v1", CgroupV1.CONTROLLERS, folders.keySet()));
  }

  /** On v1, systemd delegates only to root. */
  private static void leaveLoginSession() throws IOException {
    if (FileOwners.isRoot() && LoginSession.holdsThisProcess()) {
      SystemdScope.enter();
    }
  }

  private static Isolation version2(Path base, String name) throws IOException {
    Path root = createWritable(base.resolve(name));
    List<String> enabled = enableControllers(root);
    return new Isolation(
        new Cgroups(Map.of(Cgroups.UNIFIED, root.toString())),
        describe("cgroup v2", CgroupV2.CONTROLLERS, enabled));
  }

  /** Returns the base's folder, with controllers enabled for its children. */
  private static Path prepareVersion2(@Nullable Path configured) throws IOException {
    Path base = unifiedFolder(configured);
    if (configured == null && base.endsWith(DAEMON_LEAF)) {
      base = requireNonNull(base.getParent());
    } else if (configured == null && !isHierarchyRoot(base)) {
      if (!isOursAlone(base) && SystemdScope.enter()) {
        base = unifiedFolder(null);
      }
      if (!isOursAlone(base)) {
        throw new IOException(
            base
                + " is not Weft's alone; use the units in config/systemd, or set containers.cgroupBase");
      }
      requireMemoryController(base);
      CgroupFiles.write(
          createWritable(base.resolve(DAEMON_LEAF)).resolve("cgroup.procs"),
          ProcessHandle.current().pid());
    }
    enableControllers(base);
    return base;
  }

  private static Path unifiedFolder(@Nullable Path base) throws IOException {
    return CgroupMounts.ofThisProcess()
        .folder(Cgroups.UNIFIED, base)
        .orElseThrow(() -> new IOException("none is mounted"));
  }

  /**
   * Only the true root lacks this file, and only the true root may hold processes beside its
   * children.
   */
  private static boolean isHierarchyRoot(Path group) {
    return Files.notExists(group.resolve("cgroup.type"));
  }

  private static boolean isOursAlone(Path group) throws IOException {
    return Files.isWritable(group)
        && CgroupFiles.words(group.resolve("cgroup.procs"))
            .equals(List.of(Long.toString(ProcessHandle.current().pid())));
  }

  private static List<String> requireMemoryController(Path group) throws IOException {
    List<String> available = CgroupFiles.words(group.resolve("cgroup.controllers"));
    if (!available.contains("memory")) {
      throw new IOException(group + " has no memory controller");
    }
    return available;
  }

  private static List<String> enableControllers(Path group) throws IOException {
    List<String> wanted =
        CgroupV2.CONTROLLERS.stream().filter(requireMemoryController(group)::contains).toList();
    Path control = group.resolve("cgroup.subtree_control");
    if (!CgroupFiles.words(control).containsAll(wanted)) {
      CgroupFiles.write(control, "+" + String.join(" +", wanted));
    }
    return wanted;
  }

  private static Path createWritable(Path group) throws IOException {
    try {
      if (!Files.isDirectory(group)) {
        Files.createDirectory(group);
      }
    } catch (FileAlreadyExistsException e) {
      LOG.debug("another launch has just made {}", group);
    }
    if (!Files.isWritable(group)) {
      throw new AccessDeniedException(group.toString());
    }
    return group;
  }

  private static String describe(String version, List<String> wanted, Collection<String> present) {
    List<String> missing =
        wanted.stream().filter(controller -> !present.contains(controller)).toList();
    return missing.isEmpty() ? version : version + " (without " + String.join(", ", missing) + ")";
  }
}
