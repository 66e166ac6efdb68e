package io.weft.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Signs and verifies with the secret that a cluster's daemons share. Each {@link Purpose} has a
 * derived key of its own, so a signature made for one purpose is useless for another.
 */
public final class ClusterKey {
  public static final int LENGTH_BYTES = 32;
  private static final String ALGORITHM = "HmacSHA256";

  /** What a signature is for. The keys are derived from these names, so no name may change. */
  public enum Purpose {
    FRAME,
    GRANT,
    CONTAINER_ACCESS,
    USER_TOKEN,
    AUTHORITY,
    JOURNAL,
    UPLOAD_COPY,
    SHARED_FILES,
    CLIENT_ADDRESS,
    SERVICE,
    KEY_ID,
    JOURNAL_FILE,
    BACKUP,
    CONNECTION,
    APP_BUS
  }

  private final Map<Purpose, byte[]> derived = new EnumMap<>(Purpose.class);

  /**
   * A keyed MAC for each purpose. Signing clones it, which is much cheaper than making a new one.
   */
  private final Map<Purpose, Mac> prepared = new EnumMap<>(Purpose.class);

  public ClusterKey(byte[] secret) {
    if (secret.length != LENGTH_BYTES) {
      throw new IllegalArgumentException("a cluster key has " + LENGTH_BYTES + " bytes");
    }
    for (Purpose purpose : Purpose.values()) {
      byte[] key = macUnder(secret).doFinal(purpose.name().getBytes(UTF_8));
      derived.put(purpose, key);
      prepared.put(purpose, macUnder(key));
    }
  }

  public byte[] keyFor(Purpose purpose) {
    return requireNonNull(derived.get(purpose)).clone();
  }

  /** Returns a number that tells this key from others, and reveals nothing of it. */
  public long id() {
    return ByteBuffer.wrap(sign(Purpose.KEY_ID, new byte[0])).getLong();
  }

  public byte[] sign(Purpose purpose, byte[] content) {
    try {
      return ((Mac) requireNonNull(prepared.get(purpose)).clone()).doFinal(content);
    } catch (CloneNotSupportedException notTheJdks) {
      return macUnder(keyFor(purpose)).doFinal(content);
    }
  }

  /** Returns the key that a node service shares with its gateway. */
  public byte[] secretOf(String service) {
    return sign(Purpose.SERVICE, service.getBytes(UTF_8));
  }

  public boolean verifies(Purpose purpose, byte[] content, byte[] signature) {
    return MessageDigest.isEqual(sign(purpose, content), signature);
  }

  /** Returns a signature in hex, which fits in an HTTP header. */
  public String signText(Purpose purpose, String content) {
    return HexFormat.of().formatHex(sign(purpose, content.getBytes(UTF_8)));
  }

  public boolean verifiesText(Purpose purpose, String content, String signature) {
    return MessageDigest.isEqual(
        signText(purpose, content).getBytes(UTF_8), signature.getBytes(UTF_8));
  }

  private static Mac macUnder(byte[] key) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(key, ALGORITHM));
      mac.update(new byte[0]); // Hashes the key now, and not in each copy.
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has " + ALGORITHM, e);
    }
  }
}
