package io.weft.cluster.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPoint;
import java.security.spec.ECPrivateKeySpec;
import java.security.spec.ECPublicKeySpec;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.nist.NISTNamedCurves;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.math.ec.FixedPointCombMultiplier;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/**
 * A certificate authority whose key is derived from the cluster's key. Every daemon can thus create
 * the same authority, and no certificate has to be stored or handed out. These calls take up to a
 * second.
 */
public final class CertificateAuthority {
  private static final String CURVE = "secp256r1";

  /**
   * The validity begins early, so that a clock that is behind rejects no certificate. It ends late,
   * so that an authority lasts as long as the cluster's key.
   */
  private static final Instant NOT_BEFORE = Instant.parse("2020-01-01T00:00:00Z");

  private static final Instant NOT_AFTER = Instant.parse("2120-01-01T00:00:00Z");

  /** A private key, its certificate, and the issuing authority's certificate, each in PEM. */
  public record Identity(String key, String certificate, String authority) {
    /** Keeps the key out of logs. */
    @Override
    public String toString() {
      return certificate;
    }
  }

  private final X500Name name;
  private final KeyPair keys;
  private final String certificate;

  private CertificateAuthority(String commonName, byte[] seed) {
    this.name = new X500Name("CN=" + commonName);
    this.keys = keysFrom(seed);
    this.certificate = signItself();
  }

  /** The authority for the daemons' API, downloads and control bus. */
  public static CertificateAuthority ofCluster(ClusterKey key) {
    return new CertificateAuthority(
        "Weft cluster", key.sign(ClusterKey.Purpose.AUTHORITY, "cluster".getBytes(UTF_8)));
  }

  /** The authority for one app bus. No daemon and no other bus trusts it. */
  public static CertificateAuthority ofBus(ClusterKey key, String bus) {
    return new CertificateAuthority(
        "Weft app bus", key.sign(ClusterKey.Purpose.AUTHORITY, ("bus " + bus).getBytes(UTF_8)));
  }

  /** Returns the authority's own certificate, in PEM. */
  public String certificate() {
    return certificate;
  }

  private String signItself() {
    return sign(
        name,
        keys.getPublic(),
        NOT_AFTER,
        certificate ->
            certificate
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)));
  }

  /**
   * Issues an identity that does not expire, for an event bus. A bus may run for years, and its
   * certificate cannot be replaced.
   */
  public Identity issue(List<String> hosts) {
    return issue(hosts, NOT_AFTER);
  }

  /**
   * Issues an identity that does not expire and names no host, for an app bus. Its members check
   * only the authority, and Vert.x takes much longer to load a certificate with names.
   */
  public Identity issueNameless() {
    return issue(new X500Name("O=Weft"), NOT_AFTER, certificate -> {});
  }

  /**
   * Issues a new key and certificate for these host names or addresses, valid for both a server and
   * a client.
   */
  Identity issue(List<String> hosts, Instant until) {
    GeneralName[] names =
        hosts.stream()
            .distinct()
            .map(
                host ->
                    new GeneralName(
                        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName,
                        host))
            .toArray(GeneralName[]::new);
    return issue(
        new X500Name("CN=Weft"),
        until,
        certificate ->
            certificate.addExtension(
                Extension.subjectAlternativeName, false, new GeneralNames(names)));
  }

  private Identity issue(X500Name subject, Instant until, Extensions names) {
    KeyPair subjectKeys = freshKeys();
    KeyPurposeId[] purposes = {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth};
    String issued =
        sign(
            subject,
            subjectKeys.getPublic(),
            until,
            certificate -> {
              names.addTo(certificate);
              certificate.addExtension(
                  Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purposes));
            });
    return new Identity(
        pem("PRIVATE KEY", subjectKeys.getPrivate().getEncoded()), issued, certificate());
  }

  private interface Extensions {
    void addTo(X509v3CertificateBuilder certificate) throws IOException;
  }

  private String sign(X500Name subject, PublicKey key, Instant until, Extensions extensions) {
    try {
      JcaX509ExtensionUtils ids = new JcaX509ExtensionUtils();
      X509v3CertificateBuilder certificate =
          new JcaX509v3CertificateBuilder(
                  name,
                  new BigInteger(127, new SecureRandom()),
                  Date.from(NOT_BEFORE),
                  Date.from(until),
                  subject,
                  key)
              .addExtension(
                  Extension.subjectKeyIdentifier, false, ids.createSubjectKeyIdentifier(key))
              .addExtension(
                  Extension.authorityKeyIdentifier,
                  false,
                  ids.createAuthorityKeyIdentifier(keys.getPublic()));
      extensions.addTo(certificate);
      return pem(
          "CERTIFICATE",
          certificate
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
              .getEncoded());
    } catch (IOException | GeneralSecurityException | OperatorCreationException e) {
      throw new IllegalStateException("every JDK can sign with " + CURVE, e);
    }
  }

  private static KeyPair freshKeys() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec(CURVE));
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has " + CURVE, e);
    }
  }

  private static KeyPair keysFrom(byte[] seed) {
    try {
      AlgorithmParameters named = AlgorithmParameters.getInstance("EC");
      named.init(new ECGenParameterSpec(CURVE));
      ECParameterSpec curve = named.getParameterSpec(ECParameterSpec.class);
      BigInteger secret =
          new BigInteger(1, seed)
              .mod(curve.getOrder().subtract(BigInteger.ONE))
              .add(BigInteger.ONE);
      var point =
          new FixedPointCombMultiplier()
              .multiply(NISTNamedCurves.getByName("P-256").getG(), secret)
              .normalize();
      ECPoint publicPoint =
          new ECPoint(
              point.getAffineXCoord().toBigInteger(), point.getAffineYCoord().toBigInteger());
      KeyFactory factory = KeyFactory.getInstance("EC");
      return new KeyPair(
          factory.generatePublic(new ECPublicKeySpec(publicPoint, curve)),
          factory.generatePrivate(new ECPrivateKeySpec(secret, curve)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every JDK has " + CURVE, e);
    }
  }

  private static String pem(String label, byte[] der) {
    String body = Base64.getMimeEncoder(64, "\n".getBytes(UTF_8)).encodeToString(der);
    return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }
}
