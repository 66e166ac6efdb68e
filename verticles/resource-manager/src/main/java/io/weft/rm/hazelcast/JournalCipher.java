package io.weft.rm.hazelcast;

import io.weft.journal.messages.PeerMessage;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Hides and proves the journal's messages, since Hazelcast's free edition does neither. One is its
 * version, a salt, and its JSON under AES-GCM. The salt gives each message a key of its own, so no
 * nonce is ever used twice.
 */
final class JournalCipher {
  private static final int SALT_BYTES = 16;
  private static final int HEAD_BYTES = 1 + SALT_BYTES;
  private static final GCMParameterSpec ONLY_NONCE = new GCMParameterSpec(128, new byte[12]);

  private final SecureRandom random = new SecureRandom();
  private final ClusterKey key;

  JournalCipher(ClusterKey key) {
    this.key = key;
  }

  byte[] close(PeerMessage message) {
    byte[] head = new byte[HEAD_BYTES];
    random.nextBytes(head);
    head[0] = PeerMessage.VERSION;
    try {
      byte[] hidden = cipher(Cipher.ENCRYPT_MODE, head).doFinal(Codec.encode(message));
      return ByteBuffer.allocate(HEAD_BYTES + hidden.length).put(head).put(hidden).array();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has AES-GCM", e);
    }
  }

  /** Throws {@link IllegalArgumentException} with the reason why a message cannot be read. */
  PeerMessage open(byte[] sealed) {
    if (sealed.length <= HEAD_BYTES) {
      throw new IllegalArgumentException("it is cut short");
    }
    if (sealed[0] != PeerMessage.VERSION) {
      throw new IllegalArgumentException(
          "the wire versions differ, "
              + sealed[0]
              + " there and "
              + PeerMessage.VERSION
              + " here; upgrade the older daemon");
    }
    try {
      return Codec.decode(
          cipher(Cipher.DECRYPT_MODE, Arrays.copyOf(sealed, HEAD_BYTES))
              .doFinal(sealed, HEAD_BYTES, sealed.length - HEAD_BYTES),
          PeerMessage.class);
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException(
          "the cluster keys differ; give every ResourceManager the same", e);
    }
  }

  private Cipher cipher(int mode, byte[] head) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode, new SecretKeySpec(key.sign(ClusterKey.Purpose.JOURNAL, head), "AES"), ONLY_NONCE);
    return cipher;
  }
}
