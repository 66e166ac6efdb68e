package io.weft.nm;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.cluster.Disk;
import io.weft.nm.process.NodeFolder;
import io.weft.protocol.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HousekeepingTest {
  private static final Instant NOW = Instant.parse("2020-01-01T00:00:00Z");

  @TempDir Path root;

  @Test
  void oldLogsGoUnlessTheirContainerIsStillHere() throws IOException {
    NodeFolder folder = new NodeFolder(root);
    write(folder.log(new ContainerId(1, 1), LogStream.STDOUT), 61);
    Path quiet = write(folder.log(new ContainerId(1, 2), LogStream.STDOUT), 61);
    Path recent = write(folder.log(new ContainerId(1, 3), LogStream.STDOUT), 59);
    Housekeeping.removeOldLogs(
        folder, Set.of(new ContainerId(1, 2)), NOW.minus(Duration.ofHours(1)));
    assertThat(Disk.list(folder.logs())).containsExactly(quiet, recent);
  }

  @Test
  void theCacheLosesItsLeastRecentlyUsedButNothingFresh() throws IOException {
    NodeFolder folder = new NodeFolder(root);
    Path fresh = write(folder.cache().resolve("a"), 1);
    Path old = write(folder.cache().resolve("b"), 60);
    write(folder.cache().resolve("c"), 90);
    Housekeeping.trimCache(folder, 200, NOW);
    assertThat(Disk.list(folder.cache())).containsExactly(fresh, old);
    Housekeeping.trimCache(folder, 0, NOW);
    assertThat(Disk.list(folder.cache())).containsExactly(fresh);
  }

  private static Path write(Path file, int minutesAgo) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.setLastModifiedTime(
        Files.write(file, new byte[100]), FileTime.from(NOW.minus(Duration.ofMinutes(minutesAgo))));
  }
}
