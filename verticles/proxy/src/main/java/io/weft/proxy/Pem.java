package io.weft.proxy;

import io.netty.handler.codec.http2.Http2SecurityUtil;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.ByteArrayInputStream;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A private key and its certificates, read from one text. No message quotes that text. */
final class Pem {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40}+)-----((?:[^-]++|-(?!-))*+)-----END \\1-----");
  private static final int MAX_CERTIFICATES = 16;

  private final PrivateKey key;
  private final List<X509Certificate> chain;

  private Pem(PrivateKey key, List<X509Certificate> chain) {
    this.key = key;
    this.chain = chain;
  }

  /**
   * Reads the blocks, in any order.
   *
   * @throws IllegalArgumentException with what is wrong and how to mend it
   */
  static Pem parse(String text, Vertx vertx) {
    List<MatchResult> blocks = BLOCK.matcher(text).results().toList();
    List<MatchResult> keys =
        blocks.stream().filter(block -> block.group(1).endsWith("PRIVATE KEY")).toList();
    List<MatchResult> certificates =
        blocks.stream().filter(block -> block.group(1).equals("CERTIFICATE")).toList();
    if (keys.size() != 1 || certificates.isEmpty() || certificates.size() > MAX_CERTIFICATES) {
      throw new IllegalArgumentException(
          ("it must hold one private key and 1 to %d certificates in PEM, and has %d and %d;"
                  + " join them as in 'cat key.pem fullchain.pem'")
              .formatted(MAX_CERTIFICATES, keys.size(), certificates.size()));
    }
    if (keys.get(0).group().contains("ENCRYPTED")) {
      throw new IllegalArgumentException(
          "its key has a passphrase; remove that with 'openssl pkey -in key.pem'");
    }
    List<X509Certificate> all = certificates.stream().map(Pem::certificate).distinct().toList();
    for (MatchResult block : certificates) {
      X509Certificate leaf = certificate(block);
      PrivateKey key = keyOf(leaf, block, keys.get(0), vertx);
      if (key != null) {
        return new Pem(key, chainFrom(leaf, all));
      }
    }
    throw new IllegalArgumentException(
        "its key is not the RSA or EC key of any of its certificates; store the key with which"
            + " the certificate was requested");
  }

  SslContext serverContext(boolean http) {
    SslContextBuilder builder =
        SslContextBuilder.forServer(key, chain)
            .sslProvider(SslProvider.JDK)
            .protocols("TLSv1.3", "TLSv1.2")
            // Clients resume by tickets, which take no memory here.
            .sessionCacheSize(100);
    if (http) {
      builder
          .ciphers(Http2SecurityUtil.CIPHERS, SupportedCipherSuiteFilter.INSTANCE)
          .applicationProtocolConfig(
              new ApplicationProtocolConfig(
                  ApplicationProtocolConfig.Protocol.ALPN,
                  ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                  ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                  ApplicationProtocolNames.HTTP_2,
                  ApplicationProtocolNames.HTTP_1_1));
    }
    try {
      return builder.build();
    } catch (SSLException e) {
      throw new IllegalArgumentException("Java's TLS does not accept its key and certificates", e);
    }
  }

  private static X509Certificate certificate(MatchResult block) {
    try {
      byte[] bytes = Base64.getMimeDecoder().decode(block.group(2));
      return (X509Certificate)
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(bytes));
    } catch (CertificateException | IllegalArgumentException e) {
      throw new IllegalArgumentException("one of its certificates is damaged; store it again", e);
    }
  }

  /** Returns the key if it belongs to the certificate, which a signature proves. */
  private static @Nullable PrivateKey keyOf(
      X509Certificate leaf, MatchResult leafBlock, MatchResult keyBlock, Vertx vertx) {
    try {
      KeyStore store =
          new PemKeyCertOptions()
              .setKeyValue(plain(keyBlock))
              .setCertValue(plain(leafBlock))
              .loadKeyStore(vertx);
      // Vert.x gives this password to every store that it makes.
      PrivateKey key =
          (PrivateKey)
              store.getKey(
                  store.aliases().nextElement(),
                  io.vertx.core.net.impl.KeyStoreHelper.DUMMY_PASSWORD.toCharArray());
      Signature signature =
          Signature.getInstance(
              key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA");
      signature.initSign(key);
      byte[] signed = signature.sign();
      signature.initVerify(leaf.getPublicKey());
      return signature.verify(signed) ? key : null;
    } catch (Exception ofAnotherKindOrDamaged) {
      return null;
    }
  }

  private static Buffer plain(MatchResult block) {
    return Buffer.buffer(
        "-----BEGIN %s-----\n%s\n-----END %s-----\n"
            .formatted(block.group(1), block.group(2).replaceAll("\\s", ""), block.group(1)));
  }

  /** Follows the issuers from the leaf, and so leaves out certificates of other chains. */
  private static List<X509Certificate> chainFrom(X509Certificate leaf, List<X509Certificate> all) {
    List<X509Certificate> chain = new ArrayList<>(List.of(leaf));
    for (int i = 0; i < chain.size(); i++) {
      X509Certificate last = chain.get(i);
      all.stream()
          .filter(each -> each.getSubjectX500Principal().equals(last.getIssuerX500Principal()))
          .filter(each -> !chain.contains(each))
          .findFirst()
          .ifPresent(chain::add);
    }
    return chain;
  }
}
