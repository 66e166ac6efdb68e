package io.weft.rm.blobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.cluster.security.KeyFiles;
import io.weft.engine.state.Image;
import io.weft.journal.UnsafeRecovery;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Keyring;
import io.weft.protocol.archive.Zips;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupTest {
  private static final String SHA_OF_ABC =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  private static final UnsafeRecovery.Contents CONTENTS =
      new UnsafeRecovery.Contents(7, List.of(new Image.Counters(3, 4)));
  private static final Keyring KEYS = new Keyring(new ClusterKey(new byte[32]));

  @TempDir Path folder;

  /** The sample never changes. */
  @Test
  void aBackupOfVersion1OpensWhole() throws IOException {
    try (InputStream stored = getClass().getResourceAsStream("version-1.zip")) {
      Files.copy(stored, folder.resolve("backup"));
    }
    assertThat(Backup.unpack(folder.resolve("backup"), KEYS, folder)).isEqualTo(CONTENTS);
    assertThat(folder.resolve("blobs/" + SHA_OF_ABC)).hasContent("abc");
  }

  @Test
  void aLaterBackupIsRefusedByItsNumber() throws IOException {
    Files.writeString(folder.resolve("backup.json"), "{\"version\":3}");
    Zips.pack(folder, List.of("backup.json"), folder.resolve("backup"));

    assertThatThrownBy(() -> Backup.unpack(folder.resolve("backup"), KEYS, folder))
        .hasMessageContaining("has format version 3");
  }

  @Test
  void aBackupThatIsCutShortIsRefusedUnlessAllOfItsContentIsThere() throws IOException {
    Path file = folder.resolve("backup");
    Backup.write(
        file,
        KEYS.current(),
        CONTENTS,
        List.of(Files.writeString(folder.resolve(SHA_OF_ABC), "abc")));

    byte[] whole = Files.readAllBytes(file);
    int index = new String(whole, StandardCharsets.ISO_8859_1).indexOf("PK\1\2");

    for (int length = 0; length < index; length++) {
      Files.write(file, Arrays.copyOf(whole, length));
      assertThatThrownBy(() -> Backup.unpack(file, KEYS, folder))
          .as("%d bytes", length)
          .hasMessageStartingWith(file + " is damaged");
    }
    assertThat(folder.resolve("blobs")).isEmptyDirectory();
  }

  @Test
  void aBackupOpensUnderItsKeyAlsoWhenThatIsThePreviousOne() throws IOException {
    Path file = folder.resolve("backup");
    List<Image> many =
        new Random(1)
            .longs(20_000, 1, Long.MAX_VALUE)
            .<Image>mapToObj(n -> new Image.Counters(n, n))
            .toList();
    UnsafeRecovery.Contents contents = new UnsafeRecovery.Contents(7, many);
    Backup.write(file, KEYS.current(), contents, List.of());
    ClusterKey next = KeyFiles.parse(KeyFiles.newKey());

    assertThat(Backup.keyIdOf(file)).hasValue(KEYS.current().id());
    assertThatThrownBy(() -> Backup.unpack(file, new Keyring(next), folder))
        .hasMessageStartingWith(file + " is encrypted under the cluster key with the id");
    assertThat(folder.resolve("blobs")).doesNotExist();
    assertThat(Backup.unpack(file, new Keyring(next, KEYS.current()), folder)).isEqualTo(contents);
  }

  @Test
  void aManifestThatWasEditedIsRefused() throws IOException {
    Path file = folder.resolve("backup");
    Backup.write(file, KEYS.current(), CONTENTS, List.of());
    try (FileSystem zip = FileSystems.newFileSystem(file)) {
      Path manifest = zip.getPath("backup.json");
      Files.writeString(
          folder.resolve("backup.json"), Files.readString(manifest).replace(":7,", ":8,"));
      Files.copy(zip.getPath("state"), folder.resolve("state"));
    }
    Zips.pack(folder, List.of("backup.json", "state"), folder.resolve("edited"));

    assertThatThrownBy(() -> Backup.unpack(folder.resolve("edited"), KEYS, folder))
        .hasMessageContainingAll("is damaged", "has been changed or cut short");
  }
}
