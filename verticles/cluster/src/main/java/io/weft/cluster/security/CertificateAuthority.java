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
 * A certificate authority whose key follows from the cluster's. Every daemon can thus make the same
 * one, and no certificate has to be stored or handed out. These calls take up to a second.
 */
public final class CertificateAuthority {
  private static final String CURVE = "secp256r1";

  /**
   * An authority lasts as long as the cluster's key, and a clock that is behind breaks no
   * certificate.
   */
  private static final Instant NOT_BEFORE = Instant.parse("2020-01-01T00:00:00Z");

  private static final Instant NOT_AFTER = Instant.parse("2120-01-01T00:00:00Z");

  /** In PEM: a key, its certificate, and that of the authority that issued it. */
  public record Identity(String key, String certificate, String authority) {
    /** Keeps the key out of logs. */
    @Override
    public String toString() {
      return certificate;
    }
  }

  private final X500Name name;
  private final KeyPair keys;

  private CertificateAuthority(String commonName, byte[] seed) {
    this.name = new X500Name("CN=" + commonName);
    this.keys = keysFrom(seed);
  }

  /** That of the daemons: their API, their downloads and their control bus. */
  public static CertificateAuthority ofCluster(ClusterKey key) {
    return new CertificateAuthority(
        "Weft cluster", key.sign(ClusterKey.Purpose.AUTHORITY, "cluster".getBytes(UTF_8)));
  }

  /** That of one app bus, which no daemon and no other bus trusts. */
  public static CertificateAuthority ofBus(ClusterKey key, String bus) {
    return new CertificateAuthority(
        "Weft app bus", key.sign(ClusterKey.Purpose.AUTHORITY, ("bus " + bus).getBytes(UTF_8)));
  }

  /** In PEM. */
  public String certificate() {
    return sign(
        name,
        keys.getPublic(),
        NOT_AFTER,
        certificate ->
            certificate
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)));
  }

  /** For an event bus, which may run for years and cannot be given another. */
  public Identity issue(List<String> hosts) {
    return issue(hosts, NOT_AFTER);
  }

  /** A fresh key for a server and client that is known by these names or addresses. */
  Identity issue(List<String> hosts, Instant until) {
    KeyPair own = freshKeys();
    GeneralName[] names =
        hosts.stream()
            .distinct()
            .map(
                host ->
                    new GeneralName(
                        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName,
                        host))
            .toArray(GeneralName[]::new);
    KeyPurposeId[] purposes = {KeyPurposeId.id_kp_serverAuth, KeyPurposeId.id_kp_clientAuth};
    String issued =
        sign(
            new X500Name("CN=Weft"),
            own.getPublic(),
            until,
            certificate ->
                certificate
                    .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names))
                    .addExtension(
                        Extension.extendedKeyUsage, false, new ExtendedKeyUsage(purposes)));
    return new Identity(pem("PRIVATE KEY", own.getPrivate().getEncoded()), issued, certificate());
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
      ECPoint open =
          new ECPoint(
              point.getAffineXCoord().toBigInteger(), point.getAffineYCoord().toBigInteger());
      KeyFactory factory = KeyFactory.getInstance("EC");
      return new KeyPair(
          factory.generatePublic(new ECPublicKeySpec(open, curve)),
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
