package io.weft.cluster.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.protocol.ClusterKey;
import org.junit.jupiter.api.Test;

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
}
