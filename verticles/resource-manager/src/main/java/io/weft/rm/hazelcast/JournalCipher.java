package io.weft.rm.hazelcast;

import io.weft.journal.messages.PeerMessage;
import io.weft.protocol.AesGcm;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.apache.commons.lang3.ArrayUtils;

/**
 * Encrypts and authenticates the journal's messages, since Hazelcast's free edition does neither. A
 * message is its version, and its JSON under {@link AesGcm}.
 */
final class JournalCipher {
  private final AesGcm cipher;

  JournalCipher(ClusterKey key) {
    this.cipher = new AesGcm(key, ClusterKey.Purpose.JOURNAL, PeerMessage.VERSION);
  }

  byte[] encrypt(PeerMessage message) {
    return ArrayUtils.addFirst(cipher.encrypt(Codec.encode(message)), PeerMessage.VERSION);
  }

  /** Throws {@link IllegalArgumentException} with the reason why a message cannot be read. */
  PeerMessage decrypt(byte[] encrypted) {
    if (encrypted.length == 0) {
      throw new IllegalArgumentException("it is cut short");
    }
    if (encrypted[0] != PeerMessage.VERSION) {
      throw new IllegalArgumentException(
          "the wire versions differ, "
              + encrypted[0]
              + " there and "
              + PeerMessage.VERSION
              + " here; upgrade the older daemon");
    }
    try {
      return Codec.decode(
          cipher
              .decrypt(new ByteArrayInputStream(encrypted, 1, encrypted.length - 1))
              .readAllBytes(),
          PeerMessage.class);
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "the cluster keys differ; give every ResourceManager the same", e);
    }
  }
}
