package io.weft.protocol;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.commons.lang3.ArrayUtils;

/**
 * Encrypts and authenticates data of any length under a key that is derived from the cluster's.
 *
 * <p>The result is a random salt and a series of chunks. The salt gives each result a key of its
 * own, and a chunk's nonce is its number, so no nonce is used twice with one key and no chunk can
 * be moved. Only the last chunk is shorter than 64 KiB, and it may be empty, so a cut is noticed
 * too.
 */
public final class AesGcm implements DataCipher {
  private static final int SALT_BYTES = 16;
  private static final int TAG_BYTES = 16;
  private static final int NONCE_BYTES = 12;
  private static final int CHUNK_BYTES = 1 << 16;
  private static final SecureRandom RANDOM = new SecureRandom();

  /** The data was changed, or was encrypted under another key, purpose or context. */
  public static final class NotAuthenticException extends IOException {
    private static final long serialVersionUID = 1;

    NotAuthenticException() {
      super("its encrypted content has been changed or cut short");
    }
  }

  private final ClusterKey key;
  private final ClusterKey.Purpose purpose;
  private final byte[] context;

  /** {@code context} is not stored in the result, and must be the same to decrypt it. */
  public AesGcm(ClusterKey key, ClusterKey.Purpose purpose, byte... context) {
    this.key = key;
    this.purpose = purpose;
    this.context = context.clone();
  }

  @Override
  public byte[] encrypt(byte[] plain) {
    byte[] salt = newSalt();
    Chunks chunks = new Chunks(salt);
    int count = plain.length / CHUNK_BYTES + 1;
    ByteBuffer result =
        ByteBuffer.allocate(SALT_BYTES + plain.length + count * TAG_BYTES).put(salt);
    for (int chunk = 0; chunk < count; chunk++) {
      int offset = chunk * CHUNK_BYTES;
      result.put(chunks.encrypt(plain, offset, Math.min(CHUNK_BYTES, plain.length - offset)));
    }
    return result.array();
  }

  @Override
  public long encrypt(InputStream plain, OutputStream out) throws IOException {
    byte[] salt = newSalt();
    Chunks chunks = new Chunks(salt);
    out.write(salt);
    long length = SALT_BYTES;
    byte[] chunk;
    do {
      chunk = plain.readNBytes(CHUNK_BYTES);
      out.write(chunks.encrypt(chunk, 0, chunk.length));
      length += chunk.length + TAG_BYTES;
    } while (chunk.length == CHUNK_BYTES);
    return length;
  }

  @Override
  public InputStream decrypt(InputStream encrypted) throws IOException {
    return new PlainText(new Chunks(encrypted.readNBytes(SALT_BYTES)), encrypted);
  }

  private static byte[] newSalt() {
    byte[] salt = new byte[SALT_BYTES];
    RANDOM.nextBytes(salt);
    return salt;
  }

  /** Encrypts or decrypts the chunks of one result, in their order. */
  private final class Chunks {
    private final SecretKeySpec ownKey;
    private final Cipher cipher;
    private long number;

    Chunks(byte[] salt) {
      ownKey = new SecretKeySpec(key.sign(purpose, ArrayUtils.addAll(context, salt)), "AES");
      try {
        cipher = Cipher.getInstance("AES/GCM/NoPadding");
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("every JDK has AES-GCM", e);
      }
    }

    byte[] encrypt(byte[] plain, int offset, int length) {
      try {
        return next(Cipher.ENCRYPT_MODE).doFinal(plain, offset, length);
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("AES-GCM encrypts any bytes", e);
      }
    }

    byte[] decrypt(byte[] chunk) throws NotAuthenticException {
      if (chunk.length < TAG_BYTES) {
        throw new NotAuthenticException();
      }
      try {
        return next(Cipher.DECRYPT_MODE).doFinal(chunk);
      } catch (GeneralSecurityException badTag) {
        throw new NotAuthenticException();
      }
    }

    private Cipher next(int mode) throws GeneralSecurityException {
      byte[] nonce =
          ByteBuffer.allocate(NONCE_BYTES).putLong(NONCE_BYTES - Long.BYTES, number++).array();
      cipher.init(mode, ownKey, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
      return cipher;
    }
  }

  private static final class PlainText extends InputStream {
    private final Chunks chunks;
    private final InputStream encrypted;
    private ByteBuffer chunk = ByteBuffer.allocate(0);
    private boolean last;

    PlainText(Chunks chunks, InputStream encrypted) {
      this.chunks = chunks;
      this.encrypted = encrypted;
    }

    @Override
    public int read() throws IOException {
      return hasMore() ? Byte.toUnsignedInt(chunk.get()) : -1;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      if (length > 0 && !hasMore()) {
        return -1;
      }
      int count = Math.min(length, chunk.remaining());
      chunk.get(into, offset, count);
      return count;
    }

    private boolean hasMore() throws IOException {
      if (!chunk.hasRemaining() && !last) {
        chunk = ByteBuffer.wrap(chunks.decrypt(encrypted.readNBytes(CHUNK_BYTES + TAG_BYTES)));
        last = chunk.remaining() < CHUNK_BYTES;
      }
      return chunk.hasRemaining();
    }
  }
}
