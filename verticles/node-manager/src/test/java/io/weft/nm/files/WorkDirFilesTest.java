package io.weft.nm.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.cluster.host.Disk;
import io.weft.nm.launch.LaunchFailure;
import io.weft.protocol.archive.Zips;
import io.weft.protocol.report.SavedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files that an earlier task has left collide with shipped files in one working directory. */
class WorkDirFilesTest {
  @TempDir Path outside;
  @TempDir Path work;
  @TempDir Path earlier;
  private Path zip;

  @BeforeEach
  void leaveFiles() throws IOException {
    Files.writeString(Files.createDirectories(earlier.resolve("kit/state")).resolve("step"), "7");
    zip = earlier.resolve("zip");
    Zips.pack(earlier, List.of("kit/state"), zip);
  }

  @Test
  void nothingIsWrittenOrRemovedThroughAShippedLink() throws IOException {
    Path kept = Files.createFile(outside.resolve("state"));
    Files.createSymbolicLink(Files.createDirectory(work.resolve("inputs")).resolve("fit"), outside);
    Files.createSymbolicLink(work.resolve("kit"), outside);

    assertThatThrownBy(() -> WorkDirFiles.unpack(zip, new SavedFiles("", "inputs/fit/0", ""), work))
        .isInstanceOf(LaunchFailure.class)
        .hasMessageContaining("'inputs/fit', which is a link");
    assertThatThrownBy(() -> WorkDirFiles.restore(zip, "kit/state", work))
        .hasMessageContaining("'kit', which is a link");
    assertThat(Disk.list(outside)).containsExactly(kept);
  }

  @Test
  void aCheckpointIsNotMixedWithTheShippedFolderOfItsName() throws IOException {
    Files.createFile(Files.createDirectories(work.resolve("kit/state")).resolve("seed"));

    WorkDirFiles.restore(zip, "kit/state", work);

    assertThat(Disk.list(work.resolve("kit/state")))
        .containsExactly(work.resolve("kit/state/step"));
  }
}
