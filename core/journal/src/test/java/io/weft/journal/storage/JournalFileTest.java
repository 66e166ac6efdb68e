package io.weft.journal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.function.Failable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalFileTest {
  private Path path;
  private byte[] whole;
  private int lastFrameAt;

  @BeforeEach
  void writeThreeFrames(@TempDir Path folder) throws IOException {
    path = folder.resolve("journal");
    append("first");
    append("second");
    lastFrameAt = (int) Files.size(path);
    append("third");
    whole = Files.readAllBytes(path);
  }

  @Test
  void aWriteThatIsTornAtAnyByteLosesOnlyItself() throws IOException {
    for (int length = lastFrameAt + 1; length < whole.length; length++) {
      Files.write(path, Arrays.copyOf(whole, length));
      append("later");
      assertThat(read()).containsExactly("first", "second", "later");
      assertThat(path.resolveSibling("journal.torn"))
          .hasBinaryContent(Arrays.copyOfRange(whole, lastFrameAt, length));
    }
  }

  @Test
  void zerosThatACrashLeftAtTheEndAreDropped() throws IOException {
    Files.write(path, new byte[4096], StandardOpenOption.APPEND);
    assertThat(read()).containsExactly("first", "second", "third");
  }

  @Test
  void damageToAnyEarlierByteIsRefusedAndTheFileIsLeftAlone() throws IOException {
    for (int at = 0; at < lastFrameAt; at++) {
      byte[] damaged = whole.clone();
      damaged[at] ^= 0x10;
      Files.write(path, damaged);
      assertThatThrownBy(this::read).as("byte %d", at).hasMessageStartingWith(path.toString());

      assertThat(path).hasBinaryContent(damaged);
    }
  }

  @Test
  void inAFileThatWasClosedDamageToTheLastFrameIsNoTear() throws IOException {
    try (JournalFile file = JournalFile.open(new DiskFolder(path.getParent()), frame -> {})) {
      file.seal();
    }
    byte[] damaged = Files.readAllBytes(path);
    damaged[whole.length - 1] ^= 1;
    Files.write(path, damaged);

    assertThatThrownBy(this::read).isInstanceOf(CorruptJournalException.class);
  }

  @Test
  void aLaterVersionIsRefusedByItsNumber() throws IOException {
    whole[11] = 3;
    Files.write(path, whole);
    assertThatThrownBy(this::read)
        .hasMessageEndingWith("has format version 3, and this Weft reads 2; upgrade Weft");
  }

  @Test
  void aFileOfVersion1BecomesVersion2BeforeAnythingIsAdded() throws IOException {
    whole[11] = 1;
    Files.write(path, whole);

    append("later");

    assertThat(Files.readAllBytes(path)[11]).isEqualTo((byte) 2);
    assertThat(read()).containsExactly("first", "second", "third", "later");
  }

  private void append(String text) throws IOException {
    try (JournalFile file = JournalFile.open(new DiskFolder(path.getParent()), frame -> {})) {
      file.write(text.getBytes(UTF_8));
      file.sync();
    }
  }

  private List<String> read() throws IOException {
    List<String> frames = new ArrayList<>();
    JournalFile.open(
            new DiskFolder(path.getParent()),
            frame -> frames.add(new String(Failable.get(frame::readAllBytes), UTF_8)))
        .close();
    return frames;
  }
}
