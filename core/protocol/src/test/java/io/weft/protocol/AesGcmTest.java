package io.weft.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AesGcmTest {
  private static final int CHUNK = 65_536;
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);

  private final AesGcm cipher = new AesGcm(KEY, ClusterKey.Purpose.BACKUP, (byte) 7);

  @ParameterizedTest
  @ValueSource(ints = {0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK})
  void arraysAndStreamsOfAnyLengthDecrypt(int length) throws IOException {
    byte[] plain = new byte[length];
    new Random(length).nextBytes(plain);
    ByteArrayOutputStream streamed = new ByteArrayOutputStream();

    long written = cipher.encrypt(new ByteArrayInputStream(plain), streamed);

    assertThat(written).isEqualTo(streamed.size());
    assertThat(decrypt(cipher, streamed.toByteArray())).isEqualTo(plain);
    assertThat(decrypt(cipher, cipher.encrypt(plain))).isEqualTo(plain);
    assertThat(cipher.encrypt(plain)).isNotEqualTo(cipher.encrypt(plain));
  }

  @Test
  void theFormatIsAsTheManualSays() throws GeneralSecurityException {
    byte[] encrypted = cipher.encrypt((" ".repeat(CHUNK) + "end").getBytes(UTF_8));
    byte[] contextAndSalt = ArrayUtils.addFirst(Arrays.copyOf(encrypted, 16), (byte) 7);
    byte[] secondNonce = new byte[12];
    secondNonce[11] = 1;

    Cipher jdk = Cipher.getInstance("AES/GCM/NoPadding");
    jdk.init(
        Cipher.DECRYPT_MODE,
        new SecretKeySpec(KEY.sign(ClusterKey.Purpose.BACKUP, contextAndSalt), "AES"),
        new GCMParameterSpec(128, secondNonce));

    assertThat(jdk.doFinal(encrypted, 16 + CHUNK + 16, 3 + 16)).asString(UTF_8).isEqualTo("end");
  }

  @Test
  void chunksThatAreCutOffSwappedOrAddedToAreRefused() {
    byte[] whole = cipher.encrypt(new byte[2 * CHUNK]);
    int stored = CHUNK + 16;
    byte[] swapped = whole.clone();
    ArrayUtils.swap(swapped, 16, 16 + stored, stored);

    assertRefused(cipher, swapped);
    for (int length :
        List.of(0, 16, 16 + stored, 16 + 2 * stored, whole.length - 1, whole.length + 1)) {
      assertRefused(cipher, Arrays.copyOf(whole, length));
    }
  }

  @Test
  void anotherKeyPurposeOrContextDecryptsNothing() {
    byte[] encrypted = cipher.encrypt(new byte[1]);
    ClusterKey other = new ClusterKey("x".repeat(32).getBytes(UTF_8));

    assertRefused(new AesGcm(other, ClusterKey.Purpose.BACKUP, (byte) 7), encrypted);
    assertRefused(new AesGcm(KEY, ClusterKey.Purpose.JOURNAL, (byte) 7), encrypted);
    assertRefused(new AesGcm(KEY, ClusterKey.Purpose.BACKUP, (byte) 8), encrypted);
  }

  private static void assertRefused(AesGcm cipher, byte[] encrypted) {
    assertThatThrownBy(() -> decrypt(cipher, encrypted))
        .isInstanceOf(AesGcm.NotAuthenticException.class);
  }

  private static byte[] decrypt(AesGcm cipher, byte[] encrypted) throws IOException {
    return cipher.decrypt(new ByteArrayInputStream(encrypted)).readAllBytes();
  }
}
