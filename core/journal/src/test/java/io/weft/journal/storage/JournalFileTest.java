package io.weft.journal.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.protocol.ClusterKey;
import io.weft.protocol.Keyring;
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
  private static final Keyring KEYS = new Keyring(new ClusterKey(new byte[32]));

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
      assertThat(JournalEncryptionTest.contentsOf(path.resolveSibling("journal.torn"), KEYS))
          .containsExactly(new String(whole, lastFrameAt, length - lastFrameAt, ISO_8859_1));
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
    try (JournalFile file = JournalFile.open(new DiskFolder(path.getParent()), KEYS, frame -> {})) {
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
  void aFrameUnderAnotherKeyIsDamageThoughItsChecksumsFit() throws IOException {
    DiskFolder folder = new DiskFolder(path.getParent());
    try (JournalFile other =
        JournalFile.draft(folder, "draft", new ClusterKey("x".repeat(32).getBytes(UTF_8)))) {
      other.copyFrames(lastFrameAt, whole.length);
      other.publish();
    }

    assertThatThrownBy(
            () ->
                JournalFile.read(
                    folder,
                    new Keyring(new ClusterKey("x".repeat(32).getBytes(UTF_8))),
                    new StoredState(1)::applyFrame))
        .isInstanceOf(CorruptJournalException.class);
  }

  private void append(String text) throws IOException {
    try (JournalFile file = JournalFile.open(new DiskFolder(path.getParent()), KEYS, frame -> {})) {
      file.write(text.getBytes(UTF_8));
      file.sync();
    }
  }

  private List<String> read() throws IOException {
    List<String> frames = new ArrayList<>();
    JournalFile.open(
            new DiskFolder(path.getParent()),
            KEYS,
            frame -> frames.add(new String(Failable.get(frame::readAllBytes), UTF_8)))
        .close();
    return frames;
  }
}
