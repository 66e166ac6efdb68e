package io.weft.nm.isolation;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds a process's cgroups in the file system. */
final class CgroupMounts {
  private record Mount(Path root, Path point) {}

  private final Map<String, Path> groupByController = new HashMap<>();
  private final Map<String, Mount> mountByController = new HashMap<>();

  /** Takes the lines of {@code /proc/self/cgroup} and {@code /proc/self/mountinfo}. */
  CgroupMounts(List<String> cgroups, List<String> mountInfo) {
    for (String line : cgroups) {
      String[] fields = line.split(":", 3);
      for (String controller : fields[1].split(",", -1)) {
        groupByController.put(
            controller.isEmpty() ? Cgroups.UNIFIED : controller, Path.of(fields[2]));
      }
    }
    for (String line : mountInfo) {
      List<String> fields = List.of(line.split(" ", -1));
      int separator = fields.indexOf("-");
      String type = fields.get(separator + 1);
      if (type.equals("cgroup") || type.equals("cgroup2")) {
        Mount mount = new Mount(unescape(fields.get(3)), unescape(fields.get(4)));
        String controllers = type.equals("cgroup2") ? Cgroups.UNIFIED : fields.get(separator + 3);
        // A later mount on the same point hides an earlier one.
        Stream.of(controllers.split(",", -1))
            .forEach(controller -> mountByController.put(controller, mount));
      }
    }
  }

  static CgroupMounts ofThisProcess() throws IOException {
    return new CgroupMounts(lines("/proc/self/cgroup"), lines("/proc/self/mountinfo"));
  }

  /**
   * The folder of the group {@code base}, or of this process's own group if {@code base} is null.
   */
  Optional<Path> folder(String controller, @Nullable Path base) {
    Mount mount = mountByController.get(controller);
    Path group = base == null ? groupByController.get(controller) : base;
    // Inside a container, what is mounted may be only a subtree.
    if (mount == null || group == null || !group.startsWith(mount.root())) {
      return Optional.empty();
    }
    return Optional.of(mount.point().resolve(mount.root().relativize(group)));
  }

  /** The group by which systemd knows this process's unit. */
  Optional<Path> systemdGroup() {
    return Optional.ofNullable(
        groupByController.getOrDefault(CgroupV1.SYSTEMD, groupByController.get(Cgroups.UNIFIED)));
  }

  private static List<String> lines(String file) throws IOException {
    return new String(Files.readAllBytes(Path.of(file)), UTF_8).lines().toList();
  }

  private static Path unescape(String field) {
    return Path.of(field.replace("\\040", " ").replace("\\134", "\\"));
  }
}
