package io.weft.nm.files;

import io.weft.api.Sizes;
import io.weft.cluster.host.Programs;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Measures what takes room on one disk. These calls block.
 *
 * @param device the disk's {@code unix:dev}
 */
public record DiskUsage(Object device) {
  private static final Duration TIMEOUT = Duration.ofMinutes(5);
  private static final Pattern LINE = Pattern.compile("(?m)^(\\d{1,15})\\t(.+)$");

  public static DiskUsage ofDiskWith(Path path) throws IOException {
    return new DiskUsage(Files.getAttribute(path, "unix:dev"));
  }

  /**
   * The bytes of each of these files and folders that is on this disk. Unlike Java, {@code du}
   * knows a sparse file's blocks, and follows no link that is made while it walks.
   */
  public Map<Path, Long> of(Collection<Path> paths) throws IOException {
    Map<String, Path> here = new HashMap<>();
    paths.stream().filter(this::holds).forEach(path -> here.put(path.toString(), path));
    Map<Path, Long> bytes = new HashMap<>();
    if (!here.isEmpty()) {
      List<String> command = new ArrayList<>(List.of(Programs.named("du"), "-skx", "--"));
      here.keySet().stream().sorted().forEach(command::add);
      // Files come and go meanwhile, so du's error messages and exit code mean nothing.
      LINE.matcher(Programs.run(command, TIMEOUT).output())
          .results()
          .filter(line -> here.containsKey(line.group(2)))
          .forEach(
              line ->
                  bytes.put(here.get(line.group(2)), Long.parseLong(line.group(1)) * Sizes.KIB));
    }
    return bytes;
  }

  /** The bytes of the files that have no name any more, but that these processes hold open. */
  public long ofUnlinked(List<ProcessHandle> processes) {
    Map<Object, Long> byInode = new HashMap<>();
    for (ProcessHandle process : processes) {
      try (DirectoryStream<Path> open =
          Files.newDirectoryStream(Path.of("/proc", Long.toString(process.pid()), "fd"))) {
        // An image's files name their overlay's device, and lie in the node's data folder.
        Object root =
            Files.getAttribute(Path.of("/proc", Long.toString(process.pid()), "root"), "unix:dev");
        List<Object> devices =
            root.equals(Files.getAttribute(Path.of("/"), "unix:dev"))
                ? List.of(device)
                : List.of(device, root);
        open.forEach(descriptor -> addIfUnlinked(descriptor, devices, byInode));
      } catch (IOException | DirectoryIteratorException ended) {
        // A process that has ended holds nothing.
      }
    }
    return byInode.values().stream().mapToLong(Long::longValue).sum();
  }

  private static void addIfUnlinked(
      Path descriptor, List<Object> devices, Map<Object, Long> byInode) {
    try {
      // The name is read first, since a look at a file on a dead network disk would hang.
      if (Files.readSymbolicLink(descriptor).toString().endsWith(" (deleted)")) {
        Map<String, Object> file = Files.readAttributes(descriptor, "unix:dev,ino,nlink,size");
        if (devices.contains(file.get("dev"))
            && Integer.valueOf(0).equals(file.get("nlink"))
            && file.get("size") instanceof Long size) {
          byInode.put(file.get("ino"), size);
        }
      }
    } catch (IOException closed) {
      // A descriptor that was closed holds nothing.
    }
  }

  private boolean holds(Path path) {
    try {
      return device.equals(Files.getAttribute(path, "unix:dev", LinkOption.NOFOLLOW_LINKS));
    } catch (IOException missing) {
      return false;
    }
  }
}
