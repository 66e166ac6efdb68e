package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.cluster.host.Disk;
import io.weft.nm.launch.LaunchFailure;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchiveTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"zip", "tar", "tar.gz"})
  void filesAndInnerLinksArriveAndOfAModeOnlyTheRightToRun(String kind) throws IOException {
    unpack(kind, "./, bin/run=6777, bin/sh>run, lib/deep/up>../../bin, data=0");

    assertThat(folder.resolve("out/lib/deep/up/sh")).hasContent("content");
    assertThat(Stream.of("out/bin/run", "out/data").map(this::mode))
        .containsExactly("100755", "100644");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ../evil=644                    | outside its folder
      /evil=644                      | outside its folder
      a/../../evil=644               | outside its folder
      up>.., up/evil=644             | needs the folder 'up', which is a link
      a/up>.., a/up/up>..            | needs the folder 'a/up', which is a link
      a>., a/evil=644                | needs the folder 'a', which is a link
      up>.., up/                     | needs the folder 'up', which is a link
      a/b=644, a>..                  | would replace something
      .>a                            | names the folder itself
      a=644, b=644, c=644            | unpacks to more than 16 B
      """)
  void nothingLeavesItsFolderOrOutgrowsTheCap(String entries, String cause) throws IOException {
    for (String kind : List.of("zip", "tar.gz")) {
      assertThatThrownBy(() -> unpack(kind, entries))
          .as(kind)
          .isInstanceOf(LaunchFailure.class)
          .hasMessageContaining(cause);
      Disk.deleteTree(folder.resolve("out"));
      assertThat(Disk.list(folder)).containsExactly(folder.resolve("archive"));
    }
  }

  @Test
  void aHardLinkMustNameAnEarlierEntryAndAPipeIsRefused() throws IOException {
    assertThatThrownBy(() -> unpack("tar", "key#/etc/passwd"))
        .hasMessageContaining("outside its folder");
    Disk.deleteTree(folder.resolve("out"));
    assertThatThrownBy(() -> unpack("tar", "pipe!")).hasMessageContaining("a device or a pipe");
    Disk.deleteTree(folder.resolve("out"));
    unpack("tar", "a=644, b#a");
    assertThat(folder.resolve("out/b")).hasContent("content");
  }

  @ParameterizedTest
  @ValueSource(strings = {"zip", "tar"})
  void aLinkKeepsAnyTargetAndNothingIsWrittenThroughIt(String kind) throws IOException {
    Path outside = Files.writeString(folder.resolve("outside"), "untouched");
    unpack(kind, "python>" + outside + ", twice>" + outside + ", twice=644");

    assertThat(Files.readSymbolicLink(folder.resolve("out/python"))).isEqualTo(outside);
    assertThat(folder.resolve("out/twice")).hasContent("content");
    assertThat(outside).hasContent("untouched");
  }

  @Test
  void aHardLinkReadsNothingThroughALink() throws IOException {
    Files.writeString(folder.resolve("outside"), "secret");
    assertThatThrownBy(() -> unpack("tar", "up>.., copy#up/outside"))
        .hasMessageContaining("which is a link");
    Disk.deleteTree(folder.resolve("out"));
    unpack("tar", "link>../outside, copy#link");
    assertThat(folder.resolve("out/copy")).isSymbolicLink();
  }

  @Test
  void aNameThatIsNotUtf8IsRefusedAndAQuestionMarkIsNot() throws IOException {
    Path archive = folder.resolve("latin");
    try (TarArchiveOutputStream tar =
        new TarArchiveOutputStream(Files.newOutputStream(archive), "ISO-8859-1")) {
      tar.putArchiveEntry(new TarArchiveEntry("caf\u00e9"));
      tar.closeArchiveEntry();
    }
    assertThatThrownBy(() -> Archive.unpack(archive, folder.resolve("tar"), 16, () -> true))
        .hasMessageMatching("the name 'caf.' is not UTF-8 text");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive), ISO_8859_1)) {
      zip.putNextEntry(new ZipEntry("caf\u00e9"));
    }
    assertThatThrownBy(() -> Archive.unpack(archive, folder.resolve("zip"), 16, () -> true))
        .hasMessageMatching("the name 'caf.' is not UTF-8 text");

    unpack("tar", "why?=644");
    assertThat(folder.resolve("out/why?")).exists();
  }

  @Test
  void aTarThatIsCutOrDamagedIsRefused() throws IOException {
    Path archive = folder.resolve("archive");
    unpack("tar", "a=644, b=644");
    Files.write(archive, Arrays.copyOf(Files.readAllBytes(archive), 1024 + 100));
    assertThatThrownBy(() -> Archive.unpack(archive, folder.resolve("cut"), 16, () -> true))
        .hasMessageContaining("cut off");

    Disk.deleteTree(folder.resolve("out"));
    unpack("tar.gz", "a=644");
    byte[] bytes = Files.readAllBytes(archive);
    bytes[bytes.length - 6] ^= 1;
    Files.write(archive, bytes);
    assertThatThrownBy(() -> Archive.unpack(archive, folder.resolve("damaged"), 16, () -> true))
        .isInstanceOf(LaunchFailure.class);
  }

  @Test
  void aZipWhoseDirectoryWouldFillTheHeapIsRefusedUnread() throws IOException {
    Path archive = folder.resolve("archive");
    unpack("zip", "a=644");
    ByteBuffer zip = ByteBuffer.wrap(Files.readAllBytes(archive)).order(ByteOrder.LITTLE_ENDIAN);
    Files.write(archive, zip.putInt(zip.limit() - 10, 1 << 30).array());

    assertThatThrownBy(() -> Archive.unpack(archive, folder.resolve("long"), 16, () -> true))
        .hasMessage("its list of entries is over 64 MiB");
  }

  @Test
  void aHugeHeaderAndAFileThatIsNoArchiveAreRefused() throws IOException {
    assertThatThrownBy(() -> unpack("tar.gz", "noted=644"))
        .hasMessageContaining("headers are over");
    assertThatThrownBy(
            () ->
                Archive.unpack(
                    Files.writeString(folder.resolve("text"), "text"),
                    folder.resolve("other"),
                    16,
                    () -> true))
        .hasMessage("it is no zip, jar, tar or tar.gz");
  }

  /** An entry is FOLDER/, FILE=MODE, LINK>TARGET, HARD#TARGET or PIPE!. */
  private void unpack(String kind, String entries) throws IOException {
    Path archive = folder.resolve("archive");
    try (OutputStream file = Files.newOutputStream(archive)) {
      if (kind.equals("zip")) {
        zip(file, entries.split(", "));
      } else {
        tar(kind.equals("tar") ? file : new GZIPOutputStream(file), entries.split(", "));
      }
    }
    Archive.unpack(archive, folder.resolve("out"), 16, () -> true);
  }

  private static void zip(OutputStream file, String... entries) throws IOException {
    try (ZipArchiveOutputStream zip = new ZipArchiveOutputStream(file)) {
      for (String text : entries) {
        String[] parts = text.split("[=>]");
        ZipArchiveEntry entry = new ZipArchiveEntry(parts[0]);
        entry.setUnixMode(
            Integer.parseInt(
                text.contains(">") ? "120777" : text.contains("=") ? parts[1] : "755", 8));
        zip.putArchiveEntry(entry);
        zip.write(
            (text.contains(">") ? parts[1] : text.contains("=") ? "content" : "").getBytes(UTF_8));
        zip.closeArchiveEntry();
      }
    }
  }

  private static void tar(OutputStream file, String... entries) throws IOException {
    Map<String, Byte> types =
        Map.of(
            "=",
            TarConstants.LF_NORMAL,
            ">",
            TarConstants.LF_SYMLINK,
            "#",
            TarConstants.LF_LINK,
            "!",
            TarConstants.LF_FIFO,
            "",
            TarConstants.LF_DIR);
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(file)) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (String text : entries) {
        String[] parts = text.split("[=>#!]");
        TarArchiveEntry entry =
            new TarArchiveEntry(parts[0], types.get(text.replaceAll("[^=>#!]", "")), true);
        byte[] content = (text.contains("=") ? "content" : "").getBytes(UTF_8);
        entry.setSize(content.length);
        if (text.contains("=")) {
          entry.setMode(Integer.parseInt(parts[1], 8));
        } else if (parts.length > 1) {
          entry.setLinkName(parts[1]);
        }
        if (parts[0].equals("noted")) {
          entry.addPaxHeader("comment", "a".repeat(1 << 20));
        }
        tar.putArchiveEntry(entry);
        tar.write(content);
        tar.closeArchiveEntry();
      }
    }
  }

  private String mode(String file) {
    try {
      return Integer.toOctalString((int) Files.getAttribute(folder.resolve(file), "unix:mode"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
