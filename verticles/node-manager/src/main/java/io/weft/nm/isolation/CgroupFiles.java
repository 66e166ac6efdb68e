package io.weft.nm.isolation;

import io.weft.api.Resources;
import io.weft.cluster.host.Disk;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Reads and writes the kernel's cgroup files. A group that is gone, as after a reboot, reads as
 * empty.
 */
final class CgroupFiles {
  static final long CPU_PERIOD_MICROS = 100_000;

  private static final Pattern SPACES = Pattern.compile("\\s+");

  private CgroupFiles() {}

  static void write(Path file, Object value) throws IOException {
    try {
      Files.writeString(file, value.toString(), StandardOpenOption.WRITE);
    } catch (IOException e) {
      throw new IOException("cannot write " + value + " to " + file + ": " + IoErrors.cause(e), e);
    }
  }

  /** Returns whether the kernel has the file, which depends on its version and its controllers. */
  static boolean writeIfPresent(Path file, Object value) throws IOException {
    boolean present = Files.exists(file);
    if (present) {
      write(file, value);
    }
    return present;
  }

  static List<String> words(Path file) throws IOException {
    try {
      return SPACES.splitAsStream(Files.readString(file)).filter(word -> !word.isEmpty()).toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  static long number(Path file) throws IOException {
    return words(file).stream().findFirst().map(Long::parseLong).orElse(0L);
  }

  /** The value after {@code key} among the words of a file of "key value" lines. */
  static long field(List<String> words, String key) {
    int at = words.indexOf(key);
    return at < 0 ? 0 : Long.parseLong(words.get(at + 1));
  }

  static long cpuQuotaMicros(Resources size) {
    return size.milliCpus() * CPU_PERIOD_MICROS / 1000;
  }

  /** The processes in a group, and in any groups that they made beneath it. */
  static List<ProcessHandle> members(Path group) throws IOException {
    List<ProcessHandle> members = new ArrayList<>();
    words(group.resolve("cgroup.procs"))
        .forEach(pid -> ProcessHandle.of(Long.parseLong(pid)).ifPresent(members::add));
    for (Path child : children(group)) {
      members.addAll(members(child));
    }
    return members;
  }

  static List<Path> children(Path group) throws IOException {
    // A folder's link count is two plus its subfolders, which spares a stat of each control file.
    if (!Files.exists(group) || Files.getAttribute(group, "unix:nlink").equals(2)) {
      return List.of();
    }
    return Disk.list(group).stream().filter(Files::isDirectory).toList();
  }

  /**
   * Removes a group and those beneath it. Returns false while the kernel reports a group as busy.
   */
  static boolean remove(Path group) throws IOException {
    if (tryRemove(group)) {
      return true;
    }
    for (Path child : children(group)) {
      remove(child);
    }
    return tryRemove(group);
  }

  private static boolean tryRemove(Path group) throws IOException {
    try {
      Files.deleteIfExists(group);
      return true;
    } catch (FileSystemException busy) {
      return false;
    }
  }
}
