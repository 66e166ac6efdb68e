package io.weft.nm;

import io.weft.api.ContainerId;
import io.weft.cluster.Disk;
import io.weft.nm.process.NodeFolder;
import io.weft.protocol.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Bounds the disk that old logs and cached files take. */
final class Housekeeping {
  /** A file this fresh may be about to be copied into a container. */
  private static final Duration IN_USE = Duration.ofMinutes(10);

  private record Cached(Path file, Instant usedAt, long bytes) {}

  private Housekeeping() {}

  static void removeOldLogs(NodeFolder folder, Set<ContainerId> hosted, Instant before)
      throws IOException {
    Set<Path> inUse = new HashSet<>();
    hosted.forEach(
        id -> Stream.of(LogStream.values()).forEach(stream -> inUse.add(folder.log(id, stream))));
    for (Path log : Disk.list(folder.logs())) {
      if (!inUse.contains(log)
          && Files.getLastModifiedTime(log, LinkOption.NOFOLLOW_LINKS)
              .toInstant()
              .isBefore(before)) {
        Files.delete(log);
      }
    }
  }

  /** Removes the least recently used first. */
  static void trimCache(NodeFolder folder, long maxBytes, Instant now) throws IOException {
    List<Cached> files = new ArrayList<>();
    for (Path file : Disk.list(folder.cache())) {
      files.add(new Cached(file, Files.getLastModifiedTime(file).toInstant(), Files.size(file)));
    }
    files.sort(Comparator.comparing(Cached::usedAt));
    long total = files.stream().mapToLong(Cached::bytes).sum();
    for (Cached cached : files) {
      if (total > maxBytes && cached.usedAt().isBefore(now.minus(IN_USE))) {
        Files.delete(cached.file());
        total -= cached.bytes();
      }
    }
  }
}
