package io.weft.nm.isolation;

import static java.util.Objects.requireNonNull;

import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * How one NodeManager limits its containers.
 *
 * @param root the NodeManager's own groups, beneath which it makes one for each container
 * @param description for {@code weft nodes}
 */
public record Isolation(Cgroups root, String description) {
  /**
   * Where daemons move on v2, since a group cannot both hold processes and hand out controllers.
   */
  private static final String DAEMON_LEAF = "weft-daemons";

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
      CgroupMounts mounts = CgroupMounts.ofThisProcess();
      return mounts.folder("memory", base).isPresent()
          ? version1(mounts, name, base)
          : version2(prepareVersion2(base), name);
    } catch (IOException e) {
      return polling("no usable cgroups: " + IoErrors.describe(e));
    }
  }

  /** Lets the NodeManagers that this process is about to spawn share its cgroup on v2. */
  public static void makeRoomForChildren() {
    try {
      if (CgroupMounts.ofThisProcess().folder("memory", null).isEmpty()) {
        prepareVersion2(null);
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(Isolation.class).debug("each NodeManager will say why it polls", e);
    }
  }

  public static boolean describesPolling(String description) {
    return description.startsWith("polling");
  }

  private static Isolation version1(CgroupMounts mounts, String name, @Nullable Path base)
      throws IOException {
    Map<String, String> folders = new TreeMap<>();
    for (String controller : CgroupV1.CONTROLLERS) {
      Optional<Path> parent = mounts.folder(controller, base);
      if (parent.isPresent() && (controller.equals("memory") || Files.isWritable(parent.get()))) {
        folders.put(controller, createWritable(parent.get().resolve(name)).toString());
      }
    }
    return new Isolation(
        new Cgroups(folders), describe("cgroup v1", CgroupV1.CONTROLLERS, folders.keySet()));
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
                + " is not Weft's alone; run it in a systemd unit with Delegate=yes, or set containers.cgroupBase");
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

  /** Only the true root lacks this file, and only it may hold processes beside its children. */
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
    if (!Files.isDirectory(group)) {
      Files.createDirectory(group);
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
