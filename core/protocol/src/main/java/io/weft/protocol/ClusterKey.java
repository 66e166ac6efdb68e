package io.weft.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The secret that a cluster's daemons share. Each purpose signs under a key derived for it alone.
 */
public final class ClusterKey {
  public static final int LENGTH_BYTES = 32;
  private static final String ALGORITHM = "HmacSHA256";

  /** What a signature is for. The names are part of the signatures. */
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
    SERVICE
  }

  private final Map<Purpose, byte[]> derived = new EnumMap<>(Purpose.class);

  /** Each has its key and is only ever copied, which takes a fraction of setting one up. */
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

  public byte[] sign(Purpose purpose, byte[] content) {
    try {
      return ((Mac) requireNonNull(prepared.get(purpose)).clone()).doFinal(content);
    } catch (CloneNotSupportedException notTheJdks) {
      return macUnder(keyFor(purpose)).doFinal(content);
    }
  }

  /** The key of a node service, and of its gateway. */
  public byte[] secretOf(String service) {
    return sign(Purpose.SERVICE, service.getBytes(UTF_8));
  }

  public boolean verifies(Purpose purpose, byte[] content, byte[] signature) {
    return MessageDigest.isEqual(sign(purpose, content), signature);
  }

  /** A signature that fits in an HTTP header. */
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
