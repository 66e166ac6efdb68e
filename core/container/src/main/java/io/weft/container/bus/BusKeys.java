package io.weft.container.bus;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.JksOptions;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;

/**
 * Gives Vert.x a bus's key as a JKS store. Vert.x would put PEM into a PKCS#12 store, whose
 * password hashing costs a fresh JVM more than a second. It also makes such a store for any
 * certificate that names a host, so a bus's certificate names none.
 */
public final class BusKeys {
  /** The store never leaves this JVM's memory, so its password protects nothing. */
  private static final String PASSWORD = "in memory";

  private BusKeys() {}

  /** Takes an EC key in PKCS#8 and its certificate, each in PEM. */
  public static JksOptions options(String key, String certificate) {
    try {
      byte[] encoded = Base64.getMimeDecoder().decode(key.replaceAll("-----[A-Z ]+-----", ""));
      PrivateKey secret =
          KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(encoded));
      Certificate issued =
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(certificate.getBytes(US_ASCII)));
      KeyStore store = KeyStore.getInstance("JKS");
      store.load(null, null);
      store.setKeyEntry("key", secret, PASSWORD.toCharArray(), new Certificate[] {issued});
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      store.store(bytes, PASSWORD.toCharArray());
      return new JksOptions().setValue(Buffer.buffer(bytes.toByteArray())).setPassword(PASSWORD);
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("this JVM cannot use an EC key for TLS", e);
    }
  }
}
