package io.weft.cluster.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyFilesTest {
  @Test
  void aKeyOfVersion1SignsAsItDidAndALaterOneIsRefused() {
    assertThat(
            KeyFiles.parse("weft-key-1:" + "00".repeat(32)).keyFor(ClusterKey.Purpose.USER_TOKEN))
        .asHexString()
        .isEqualTo("CD4B664EDA74E5F10C0776CFF6FA3B3C4E3429F9473FDE25E9F818C6249B85F0");
    assertThatThrownBy(() -> KeyFiles.parse("weft-key-2:other"))
        .hasMessageContaining("has format version 2");
  }

  @Test
  void aKeyIsPrivateAndSurvivesBeingPasted(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("cluster.key");
    byte[] made = KeyFiles.readOrCreate(file).keyFor(ClusterKey.Purpose.FRAME);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    Files.writeString(file, "\uFEFF " + Files.readString(file).strip() + "\r\n");
    assertThat(KeyFiles.readOrCreate(file).keyFor(ClusterKey.Purpose.FRAME)).isEqualTo(made);
  }

  @Test
  void aDamagedKeyIsRefusedAndNotReplaced(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("cluster.key"), "weft-key-1:abcd");
    assertThatThrownBy(() -> KeyFiles.readOrCreate(file))
        .hasMessageStartingWith(file + ": is not a cluster key");
    assertThat(file).hasContent("weft-key-1:abcd");
  }
}
