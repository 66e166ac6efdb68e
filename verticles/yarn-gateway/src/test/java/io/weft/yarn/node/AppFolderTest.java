package io.weft.yarn.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AppFolderTest {
  @Test
  void aLinkToAnotherAppsFolderIsNotServedThoughBothHaveOneOwner(@TempDir Path service)
      throws IOException {
    AppFolder own = new AppFolder(service.resolve("app-1"));
    AppFolder other = new AppFolder(service.resolve("app-2"));
    own.create(null);
    other.create(null);
    Path output = Files.createDirectories(other.local().resolve("output/map"));
    Files.writeString(output.resolve("file.out"), "theirs");
    Files.createSymbolicLink(own.local().resolve("output"), output.getParent());

    assertThat(other.hold("output/map/file.out")).hasContent("theirs");
    assertThatThrownBy(() -> own.hold("output/map/file.out"))
        .isInstanceOf(NoSuchFileException.class);
  }
}
