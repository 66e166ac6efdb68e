package io.weft.cluster.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskTest {
  @TempDir Path folder;

  @Test
  void deletingATreeFollowsNoLinkAndMindsNoPermission() throws IOException {
    Path precious =
        Files.writeString(Files.createDirectory(folder.resolve("outside")).resolve("file"), "kept");
    Path locked = Files.createDirectories(folder.resolve("tree/locked"));
    Files.createSymbolicLink(locked.resolve("link"), precious.getParent());
    Files.setPosixFilePermissions(locked, Set.of());
    Disk.deleteTree(folder.resolve("tree"));
    assertThat(Disk.list(folder)).containsExactly(precious.getParent());
    assertThat(precious).hasContent("kept");
  }

  @Test
  void aTreeThatIsDeeperThanAnyPathIsDeleted() throws IOException {
    Path tree = Files.createDirectory(folder.resolve("tree"));
    for (int depth = 0; depth < 60; depth++) {
      Path outer = Files.createDirectory(folder.resolve("outer"));
      Files.move(tree, outer.resolve("d".repeat(100)));
      Files.move(outer, tree);
    }
    Disk.deleteTree(tree);
    assertThat(folder).isEmptyDirectory();
  }
}
