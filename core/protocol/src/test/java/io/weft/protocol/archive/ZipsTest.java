package io.weft.protocol.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ZipsTest {
  @TempDir Path from;
  @TempDir Path to;
  @TempDir Path elsewhere;

  @Test
  void namesLinksAndEmptyFoldersComeBackAsTheyWere() throws IOException {
    List<String> names = List.of("a\\b", "ends\\", "two\nlines", " spaced ", "Case", "case");
    for (String name : names) {
      Files.writeString(from.resolve(name), name);
    }
    Files.createDirectory(from.resolve("empty"));
    Files.createSymbolicLink(from.resolve("absolute"), elsewhere);
    Files.createSymbolicLink(from.resolve("dangling"), Path.of("../nothing"));

    packAndUnpack("");

    names.forEach(name -> assertThat(to.resolve(name)).hasBinaryContent(name.getBytes(UTF_8)));
    assertThat(to.resolve("empty")).isEmptyDirectory();
    assertThat(Files.readSymbolicLink(to.resolve("absolute"))).isEqualTo(elsewhere);
    assertThat(Files.readSymbolicLink(to.resolve("dangling"))).hasToString("../nothing");
  }

  @Test
  void aNameThatIsNotUtf8IsRefused() throws IOException {
    Files.createFile(Path.of(URI.create(from.toUri() + "caf%E9")));

    assertThatThrownBy(() -> packAndUnpack(""))
        .hasMessageStartingWith("the name 'caf\uFFFD' is not UTF-8 text");
  }

  @Test
  void anOutputsLinkMustNotLeadToWhatIsLeftBehind() throws IOException {
    Files.writeString(from.resolve("step-9"), "weights");
    Files.createSymbolicLink(
        Files.createDirectory(from.resolve("out")).resolve("best"), Path.of("../step-9"));

    assertThatThrownBy(() -> packAndUnpack("out"))
        .hasMessageContaining("out/best is a link to ../step-9, which is not kept");
    packAndUnpack("out", "step-9");
    assertThat(to.resolve("out/best")).hasContent("weights");
  }

  @Test
  void version1IsReadAndALaterVersionIsRefused() throws IOException {
    Zips.unpack(zipWithComment(null), "", new Unpacker(to));
    assertThat(to.resolve("bin/run")).isExecutable();

    assertThatThrownBy(() -> Zips.unpack(zipWithComment("weft-files-3"), "", new Unpacker(to)))
        .hasMessageContaining("weft-files-3");
  }

  private Path zipWithComment(String comment) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(from.resolve("zip")))) {
      ZipEntry entry = new ZipEntry("bin/run");
      entry.setComment("x");
      out.putNextEntry(entry);
      out.setComment(comment);
    }
    return from.resolve("zip");
  }

  private void packAndUnpack(String... paths) throws IOException {
    Zips.pack(from, List.of(paths), elsewhere.resolve("zip"));
    Zips.unpack(elsewhere.resolve("zip"), "", new Unpacker(to));
  }
}
