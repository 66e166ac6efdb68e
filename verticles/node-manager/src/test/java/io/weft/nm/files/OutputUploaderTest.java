package io.weft.nm.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIOException;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Whose fault it is when a task exits 0 and its outputs are not stored. */
class OutputUploaderTest {
  private static final Path WORK_DIR = Path.of("/task");
  private static final Exit SUCCESS = Exit.of(ExitCause.EXITED, 0, "exited with code 0");

  @Test
  void aMissingOutputIsTheTasksFault() {
    Exit exit =
        OutputUploader.exitAfterFailure(WORK_DIR, SUCCESS, new NoSuchFileException("/task/model"));

    assertThat(exit.message()).endsWith("left no model");
    assertThat(exit.isClustersDoing()).isFalse();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFullDiskIsTheNodesFault() {
    Throwable full = catchIOException(() -> Files.write(Path.of("/dev/full"), new byte[1]));

    assertThat(OutputUploader.exitAfterFailure(WORK_DIR, SUCCESS, full).isClustersDoing()).isTrue();
  }
}
