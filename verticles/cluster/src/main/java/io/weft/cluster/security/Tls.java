package io.weft.cluster.security;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ServerSSLOptions;
import io.weft.cluster.host.Network;
import io.weft.protocol.ClusterKey;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A daemon's TLS, or its lack of it. Only daemons have certificates from the cluster's authority,
 * so one of those is proof enough, and host names are not checked.
 */
public final class Tls {
  public static final Tls NONE = new Tls(null);

  /**
   * A certificate is replaced after a third of its life, which leaves time to notice if that fails.
   */
  private static final int RENEWALS_PER_LIFE = 3;

  private static final long LONGEST_LOOK_MILLIS = 60_000;

  /**
   * {@code ofBus} never expires, since Vert.x cannot replace its bus's certificate, and only
   * daemons see it.
   */
  private record Own(
      CertificateAuthority issuer,
      List<String> hosts,
      Duration life,
      CertificateAuthority.Identity ofBus) {
    PemKeyCertOptions issue() {
      return keys(issuer.issue(hosts, Instant.now().plus(life)));
    }

    PemTrustOptions trust() {
      return new PemTrustOptions().addCertValue(Buffer.buffer(ofBus.authority()));
    }
  }

  private final @Nullable Own own;

  private Tls(@Nullable Own own) {
    this.own = own;
  }

  /** This blocks. */
  public static Tls of(Network network, ClusterKey key) {
    if (!network.tls()) {
      return NONE;
    }
    CertificateAuthority issuer = CertificateAuthority.ofCluster(key);
    List<String> hosts =
        List.of(
            network.advertisedHost(),
            Network.hostName(),
            "localhost",
            Network.LOOPBACK,
            Network.IPV6_LOOPBACK);
    return new Tls(
        new Own(
            issuer,
            hosts,
            network.certificateLife(),
            issuer.issue(List.of(network.advertisedHost()))));
  }

  public boolean isOn() {
    return own != null;
  }

  /** The certificate that clients have to trust, in PEM. */
  public Optional<String> authority() {
    return Optional.ofNullable(own).map(each -> each.ofBus().authority());
  }

  /** A server whose certificate is renewed for as long as the calling verticle is deployed. */
  public Future<HttpServer> createServer(Vertx vertx, HttpServerOptions options) {
    Own tls = own;
    return tls == null
        ? Future.succeededFuture(vertx.createHttpServer(options))
        : vertx
            .executeBlocking(tls::issue, false)
            .map(keys -> vertx.createHttpServer(options.setSsl(true).setKeyCertOptions(keys)))
            .onSuccess(server -> renewLater(vertx, tls, server, Instant.now()));
  }

  public HttpClientOptions secure(HttpClientOptions options) {
    return own == null ? options : options.setTrustOptions(own.trust()).setVerifyHost(false);
  }

  /** Vert.x's bus trusts everyone and asks for no certificate unless it is told otherwise. */
  public EventBusOptions secure(EventBusOptions options) {
    return own == null
        ? options
        : options
            .setSsl(true)
            .setTrustAll(false)
            .setClientAuth(ClientAuth.REQUIRED)
            .setKeyCertOptions(keys(own.ofBus()))
            .setTrustOptions(own.trust());
  }

  /**
   * Goes by the wall clock, since a timer stands still while a host is suspended. Open connections
   * stay.
   */
  private static void renewLater(Vertx vertx, Own own, HttpServer server, Instant issuedAt) {
    Duration due = own.life().dividedBy(RENEWALS_PER_LIFE);
    vertx.setTimer(
        Math.min(LONGEST_LOOK_MILLIS, due.toMillis() / 4),
        look -> {
          Instant now = Instant.now();
          Future<Instant> renewed =
              Duration.between(issuedAt, now).abs().compareTo(due) < 0
                  ? Future.succeededFuture(issuedAt)
                  : vertx
                      .executeBlocking(own::issue, false)
                      .compose(
                          keys ->
                              server.updateSSLOptions(
                                  new ServerSSLOptions().setKeyCertOptions(keys)))
                      .map(now);
          renewed
              .onFailure(
                  cause ->
                      LoggerFactory.getLogger(Tls.class)
                          .error("cannot renew the certificate", cause))
              .otherwise(issuedAt)
              .onSuccess(at -> renewLater(vertx, own, server, at));
        });
  }

  private static PemKeyCertOptions keys(CertificateAuthority.Identity identity) {
    return new PemKeyCertOptions()
        .setKeyValue(Buffer.buffer(identity.key()))
        .setCertValue(Buffer.buffer(identity.certificate()));
  }
}
