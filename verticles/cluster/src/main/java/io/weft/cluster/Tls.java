package io.weft.cluster;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.weft.protocol.ClusterKey;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A daemon's TLS, or its lack of it. Only daemons have certificates from the cluster's authority,
 * so one of those is proof enough, and host names are not checked.
 */
public record Tls(Authority.@Nullable Identity identity) {
  public static final Tls NONE = new Tls(null);

  /** This blocks. */
  public static Tls of(Network network, ClusterKey key) {
    return network.tls()
        ? new Tls(
            Authority.ofCluster(key)
                .issue(
                    List.of(
                        network.advertisedHost(),
                        Network.hostName(),
                        "localhost",
                        Network.LOOPBACK)))
        : NONE;
  }

  public boolean isOn() {
    return identity != null;
  }

  /** The certificate that clients have to trust, in PEM. */
  public Optional<String> authority() {
    return Optional.ofNullable(identity).map(Authority.Identity::authority);
  }

  public HttpServerOptions secure(HttpServerOptions options) {
    return identity == null ? options : options.setSsl(true).setKeyCertOptions(keys(identity));
  }

  public HttpClientOptions secure(HttpClientOptions options) {
    return identity == null
        ? options
        : options.setTrustOptions(trust(identity)).setVerifyHost(false);
  }

  /** Vert.x's bus trusts everyone and asks for no certificate unless it is told otherwise. */
  public EventBusOptions secure(EventBusOptions options) {
    return identity == null
        ? options
        : options
            .setSsl(true)
            .setTrustAll(false)
            .setClientAuth(ClientAuth.REQUIRED)
            .setKeyCertOptions(keys(identity))
            .setTrustOptions(trust(identity));
  }

  private static PemKeyCertOptions keys(Authority.Identity identity) {
    return new PemKeyCertOptions()
        .setKeyValue(Buffer.buffer(identity.key()))
        .setCertValue(Buffer.buffer(identity.certificate()));
  }

  private static PemTrustOptions trust(Authority.Identity identity) {
    return new PemTrustOptions().addCertValue(Buffer.buffer(identity.authority()));
  }
}
