package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.Programs;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The JDK reports a full disk only in words, and those follow the process's language. */
class DiskFullWordsTest {
  @Test
  void aFullDiskIsRecognisedInGerman() throws IOException {
    Needs.that(
        Files.exists(Path.of("/usr/share/locale/de/LC_MESSAGES/libc.mo")), "needs libc-l10n");
    List<String> command =
        List.of(
            "env",
            "LC_ALL=C.UTF-8",
            "LANGUAGE=de",
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            Writer.class.getName());

    String said = Programs.run(command, Eventually.PATIENCE).output();

    Needs.that(!said.contains("No space"), "needs a C library that translates in C.UTF-8");
    assertThat(said).contains("Speicherplatz").endsWith("true");
  }

  @Test
  void aFilesNameIsNotTakenForTheReason() {
    assertThat(IoErrors.isDiskFull(new NoSuchFileException("No space left on device"))).isFalse();
    assertThat(IoErrors.isDiskFull(new IOException("'quota exceeded.zip' is damaged"))).isFalse();
    assertThat(IoErrors.isDiskFull(new IOException("out/x (Disk quota exceeded)"))).isTrue();
  }

  static final class Writer {
    public static void main(String[] args) {
      try {
        Files.write(Path.of("/dev/full"), new byte[1]);
      } catch (IOException e) {
        System.out.print(e.getMessage() + ": " + IoErrors.isDiskFull(e));
      }
    }
  }
}
