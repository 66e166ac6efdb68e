package io.weft.rm.hazelcast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.DaemonVersion;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JournalCipherTest {
  private static final PeerMessage HELLO =
      new PeerMessage.Hello(
          "rm1/0",
          new MemberInfo(
              "rm1",
              false,
              "",
              "",
              1,
              "/etc/secret.yaml",
              0,
              List.of(),
              Map.of(),
              0,
              DaemonVersion.CURRENT,
              "",
              null),
          List.of(),
          false,
          null,
          List.of(),
          3,
          List.of());

  private final JournalCipher cipher = new JournalCipher(new ClusterKey(new byte[32]));

  @Test
  void aMessageIsEncryptedAndDecryptsOnlyIntactAndUnderItsKey() {
    byte[] encrypted = cipher.encrypt(HELLO);

    assertThat(cipher.decrypt(encrypted)).isEqualTo(HELLO);
    assertThat(new String(encrypted, UTF_8)).doesNotContain("secret");
    assertThat(cipher.encrypt(HELLO)).isNotEqualTo(encrypted);
    assertThatThrownBy(
            () ->
                new JournalCipher(new ClusterKey("x".repeat(32).getBytes(UTF_8)))
                    .decrypt(encrypted))
        .hasMessageContaining("the cluster keys differ");
    for (int at = 0; at < encrypted.length; at++) {
      byte[] changed = encrypted.clone();
      changed[at] ^= 2;
      assertThatThrownBy(() -> cipher.decrypt(changed))
          .hasMessageContaining(at == 0 ? "the wire versions differ" : "the cluster keys differ");
    }
  }
}
