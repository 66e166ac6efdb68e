package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class SecretFormatTest {
  @Test
  void oneLineLosesItsEndAndSeveralKeepTheirs() {
    assertThat(read(" päss \n".getBytes(UTF_8))).isEqualTo(" päss ");
    assertThat(read("\uFEFFpäss\r\n".getBytes(UTF_8))).isEqualTo("päss");
    assertThat(read("päss\r\n".getBytes(UTF_16))).isEqualTo("päss");
    assertThat(read("päss\r".getBytes(UTF_8))).isEqualTo("päss");
    assertThat(read("päss\n  \n\n".getBytes(UTF_8))).isEqualTo("päss");
    assertThat(read("begin\nend\n".getBytes(UTF_8))).isEqualTo("begin\nend\n");
  }

  @Test
  void whatIsNoValueIsRefusedWithoutAnyOfIt() {
    assertThatThrownBy(() -> read("\n".getBytes(UTF_8))).hasMessageContaining("input is empty");
    assertThatThrownBy(() -> read("hüsh".getBytes(ISO_8859_1)))
        .hasMessageContaining("Base64")
        .hasMessageNotContaining("sh");
    assertThatThrownBy(() -> read("a\0b".getBytes(UTF_8))).hasMessageContaining("Base64");
    assertThatThrownBy(() -> read(new byte[SecretFormat.MAX_BYTES + 1]))
        .hasMessageContaining("32 KiB");
  }

  private static String read(byte[] bytes) {
    return SecretFormat.read("input", bytes);
  }
}
