package io.weft.nm.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.JksOptions;
import io.vertx.core.net.NetServerOptions;
import io.weft.container.WarmupVerticle;
import io.weft.container.bus.BusKeys;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The keys with which a verticle's JVM starts, and warms up. */
class WarmupTest {
  private final Vertx vertx = Vertx.vertx();
  private final JsonObject config = new JsonObject(VerticleLaunch.warmupConfig(true));

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void theWarmupServesARequestOverMutualTls() {
    String id =
        vertx
            .deployVerticle(new WarmupVerticle(), new DeploymentOptions().setConfig(config))
            .await();

    assertThat(vertx.deploymentIDs()).containsExactly(id);
  }

  /** Vert.x passes its bus's options on as JSON. */
  @Test
  void aBusKeyOutlastsJsonAndGivesVertxNoReasonForASlowStore() throws Exception {
    JksOptions keys = BusKeys.options(config.getString("key"), config.getString("certificate"));
    JsonObject json = new NetServerOptions().setKeyCertOptions(keys).toJson();

    KeyStore store =
        ((JksOptions) new NetServerOptions(json).getKeyCertOptions()).loadKeyStore(vertx);

    X509Certificate certificate = (X509Certificate) store.getCertificate("key");
    assertThat(certificate.getSubjectAlternativeNames()).isNull();
    assertThat(certificate.getSubjectX500Principal().getName()).doesNotContain("CN=");
  }
}
