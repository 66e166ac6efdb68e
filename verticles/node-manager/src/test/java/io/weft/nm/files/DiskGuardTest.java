package io.weft.nm.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Sizes;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskGuardTest {
  @TempDir Path folder;

  @Test
  void theLargestContainerOfTheLargestUserIsChosen() {
    DiskGuard.HolderUsage larger = usage("ann", 2, 70);

    assertThat(DiskGuard.choose(List.of(usage("ann", 1, 60), larger, usage("bob", 3, 100)), 50))
        .contains(larger);
  }

  @Test
  void nobodyIsStoppedForWhatOthersHold() {
    DiskGuard.HolderUsage small = usage("bob", 1, 60);

    assertThat(DiskGuard.choose(List.of(small), 64)).isEmpty();
  }

  @Test
  void anAppsSharedDataIsChosenThoughTheAppRunsNothingHere() {
    DiskGuard.HolderUsage shared =
        new DiskGuard.HolderUsage(new DiskGuard.Holder("ann", new AppId(2), null), 900);

    assertThat(DiskGuard.choose(List.of(usage("bob", 1, 60), shared), 50)).contains(shared);
  }

  @Test
  void blocksCountAndNeitherHolesNorWhatALinkLeadsTo() throws IOException {
    byte[] noise = new byte[4 << 20];
    new Random(1).nextBytes(noise);
    Path full = Files.write(folder.resolve("full"), noise);
    Path light = Files.createDirectory(folder.resolve("light"));
    Files.createSymbolicLink(light.resolve("link"), full);
    try (RandomAccessFile sparse = new RandomAccessFile(light.resolve("sparse").toFile(), "rw")) {
      sparse.setLength(Sizes.GIB);
    }
    DiskUsage disk = DiskUsage.ofDiskWith(folder);

    assertThat(disk.of(List.of(light)).get(light)).isLessThan(Sizes.MIB);
    assertThat(disk.of(List.of(full, folder.resolve("missing"))))
        .containsOnlyKeys(full)
        .allSatisfy((path, bytes) -> assertThat(bytes).isGreaterThanOrEqualTo(noise.length));
  }

  private static DiskGuard.HolderUsage usage(String user, int number, long bytes) {
    AppId app = new AppId(1);
    DiskGuard.Container container =
        new DiskGuard.Container(new ContainerId(1, number), app, user, null);
    return new DiskGuard.HolderUsage(new DiskGuard.Holder(user, app, container), bytes);
  }
}
