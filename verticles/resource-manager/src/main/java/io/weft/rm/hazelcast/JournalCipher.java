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
 * Encrypts and authenticates the journal's messages, since Hazelcast's free edition does neither. A
 * message is its version, a salt, and its JSON under AES-GCM. The salt gives each message a key of
 * its own, so the fixed nonce is never used twice with one key.
 */
final class JournalCipher {
  private static final int SALT_BYTES = 16;
  private static final int HEADER_BYTES = 1 + SALT_BYTES;
  private static final GCMParameterSpec FIXED_NONCE = new GCMParameterSpec(128, new byte[12]);

  private final SecureRandom random = new SecureRandom();
  private final ClusterKey key;

  JournalCipher(ClusterKey key) {
    this.key = key;
  }

  byte[] encrypt(PeerMessage message) {
    byte[] header = new byte[HEADER_BYTES];
    random.nextBytes(header);
    header[0] = PeerMessage.VERSION;
    try {
      byte[] ciphertext = cipher(Cipher.ENCRYPT_MODE, header).doFinal(Codec.encode(message));
      return ByteBuffer.allocate(HEADER_BYTES + ciphertext.length)
          .put(header)
          .put(ciphertext)
          .array();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has AES-GCM", e);
    }
  }

  /** Throws {@link IllegalArgumentException} with the reason why a message cannot be read. */
  PeerMessage decrypt(byte[] encrypted) {
    if (encrypted.length <= HEADER_BYTES) {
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
          cipher(Cipher.DECRYPT_MODE, Arrays.copyOf(encrypted, HEADER_BYTES))
              .doFinal(encrypted, HEADER_BYTES, encrypted.length - HEADER_BYTES),
          PeerMessage.class);
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException(
          "the cluster keys differ; give every ResourceManager the same", e);
    }
  }

  private Cipher cipher(int mode, byte[] header) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode, new SecretKeySpec(key.sign(ClusterKey.Purpose.JOURNAL, header), "AES"), FIXED_NONCE);
    return cipher;
  }
}
