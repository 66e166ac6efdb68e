package io.weft.cluster.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.protocol.ClusterKey;
import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;

class CertificateAuthorityTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);

  @Test
  void everyHolderOfTheKeyMakesTheSameAuthorityAndEachBusHasAnother()
      throws GeneralSecurityException {
    Certificate issued =
        read(CertificateAuthority.ofBus(KEY, "app-1").issue(List.of("10.0.0.1")).certificate());

    issued.verify(read(CertificateAuthority.ofBus(KEY, "app-1").certificate()).getPublicKey());
    for (CertificateAuthority other :
        List.of(
            CertificateAuthority.ofBus(KEY, "app-2"),
            CertificateAuthority.ofCluster(KEY),
            CertificateAuthority.ofBus(new ClusterKey("x".repeat(32).getBytes(UTF_8)), "app-1"))) {
      assertThatThrownBy(() -> issued.verify(read(other.certificate()).getPublicKey()))
          .isInstanceOf(GeneralSecurityException.class);
    }
  }

  /** Users' tokens and running containers hold this public key, so it must stay the same. */
  @Test
  void theDerivationNeverChanges() throws GeneralSecurityException {
    assertThat(
            Base64.getEncoder()
                .encodeToString(
                    read(CertificateAuthority.ofCluster(KEY).certificate())
                        .getPublicKey()
                        .getEncoded()))
        .isEqualTo(
            "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEzlI5LSsW/ArR/t18YhtMjKIXTVoch1ULCbR3ZX8zAx/B5JgXNHvxf/IyDpZ1m7NoCq/qVgaoMr/B2W8/GbsVKA==");
  }

  private static Certificate read(String pem) throws GeneralSecurityException {
    return CertificateFactory.getInstance("X.509")
        .generateCertificate(new ByteArrayInputStream(pem.getBytes(UTF_8)));
  }
}
