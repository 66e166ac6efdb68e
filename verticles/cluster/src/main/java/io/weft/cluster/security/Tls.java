package io.weft.cluster.security;

import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.weft.cluster.host.Network;
import io.weft.cluster.http.Access;
import io.weft.cluster.http.HttpGuard;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.exec.ExecSocket;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Sets up TLS for a daemon's servers and clients. {@link #NONE} leaves them in plain text. Only
 * daemons have certificates from the cluster's authority, so such a certificate is proof enough,
 * and host names are not checked.
 */
public final class Tls {
  public static final Tls NONE = new Tls(null);

  /**
   * A certificate is renewed after a third of its life, which leaves time to notice a failed
   * renewal.
   */
  private static final int RENEWALS_PER_LIFE = 3;

  private static final long MAX_CHECK_INTERVAL_MILLIS = 60_000;
  private static final int HTTP_IDLE_SECONDS = 120;
  private static final int MAX_TLS_SESSIONS = 1000;

  /**
   * What a daemon needs to issue its certificates. {@code busIdentity} never expires, because
   * Vert.x cannot replace the certificate of its event bus, and only daemons see that certificate.
   */
  private record Credentials(
      CertificateAuthority issuer,
      List<String> hosts,
      Duration life,
      CertificateAuthority.Identity busIdentity) {
    SslContext issue(Vertx vertx) throws Exception {
      return SslContextBuilder.forServer(
              keys(issuer.issue(hosts, Instant.now().plus(life))).getKeyManagerFactory(vertx))
          .sslProvider(SslProvider.JDK)
          .protocols("TLSv1.3", "TLSv1.2")
          .sessionCacheSize(MAX_TLS_SESSIONS)
          .build();
    }

    PemTrustOptions trust() {
      return new PemTrustOptions().addCertValue(Buffer.buffer(busIdentity.authority()));
    }
  }

  private final @Nullable Credentials credentials;

  private Tls(@Nullable Credentials credentials) {
    this.credentials = credentials;
  }

  /** Issues the daemon's certificate, if the network's settings ask for TLS. This blocks. */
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
        new Credentials(
            issuer,
            hosts,
            network.certificateLife(),
            issuer.issue(List.of(network.advertisedHost()))));
  }

  public boolean isOn() {
    return credentials != null;
  }

  /** The certificate that clients have to trust, in PEM. */
  public Optional<String> authority() {
    return Optional.ofNullable(credentials).map(each -> each.busIdentity().authority());
  }

  /**
   * Listens on the network's HTTP port behind an {@link HttpGuard}, and returns the URL at which
   * others reach the server. The certificate is renewed while the calling verticle is deployed.
   */
  public Future<String> serveHttp(
      Vertx vertx,
      Network network,
      Function<HttpServerRequest, Access> accessOf,
      Handler<HttpServerRequest> routes) {
    AtomicReference<SslContext> certificate = new AtomicReference<>();
    HttpServerOptions options =
        ExecSocket.limit(new HttpServerOptions())
            .setHttp2ClearTextEnabled(false)
            .setIdleTimeout(HTTP_IDLE_SECONDS);
    return keepIssuing(vertx, certificate)
        .compose(issued -> vertx.executeBlocking(HttpGuard::maxUnproven, false))
        .map(maxUnproven -> new HttpGuard(vertx, maxUnproven, accessOf, routes))
        .compose(
            guard ->
                vertx
                    .createHttpServer(options)
                    .connectionHandler(connection -> guard.connected(connection, certificate.get()))
                    .requestHandler(guard::handle)
                    .listen(network.httpPort(), network.host()))
        .recover(
            cause ->
                Future.failedFuture(network.cannotListen("httpPort", network.httpPort(), cause)))
        .map(server -> network.httpUrl(server.actualPort()));
  }

  public HttpClientOptions secure(HttpClientOptions options) {
    return credentials == null
        ? options
        : options.setTrustOptions(credentials.trust()).setVerifyHost(false);
  }

  /** Vert.x's bus trusts everyone and asks for no certificate unless it is told otherwise. */
  public EventBusOptions secure(EventBusOptions options) {
    return credentials == null
        ? options
        : options
            .setSsl(true)
            .setTrustAll(false)
            .setClientAuth(ClientAuth.REQUIRED)
            .setKeyCertOptions(keys(credentials.busIdentity()))
            .setTrustOptions(credentials.trust());
  }

  private Future<?> keepIssuing(Vertx vertx, AtomicReference<SslContext> certificate) {
    Credentials current = credentials;
    return current == null
        ? Future.succeededFuture()
        : vertx
            .executeBlocking(() -> current.issue(vertx), false)
            .onSuccess(certificate::set)
            .onSuccess(issued -> renewLater(vertx, current, certificate, Instant.now()));
  }

  /**
   * Renews a server's certificate when it is due. This goes by the wall clock, since timers stand
   * still while a host is suspended. Open connections are not affected.
   */
  private static void renewLater(
      Vertx vertx,
      Credentials credentials,
      AtomicReference<SslContext> certificate,
      Instant issuedAt) {
    Duration due = credentials.life().dividedBy(RENEWALS_PER_LIFE);
    vertx.setTimer(
        Math.min(MAX_CHECK_INTERVAL_MILLIS, due.toMillis() / 4),
        timer -> {
          Instant now = Instant.now();
          Future<Instant> renewed =
              Duration.between(issuedAt, now).abs().compareTo(due) < 0
                  ? Future.succeededFuture(issuedAt)
                  : vertx
                      .executeBlocking(() -> credentials.issue(vertx), false)
                      .onSuccess(certificate::set)
                      .map(now);
          renewed
              .onFailure(
                  cause ->
                      LoggerFactory.getLogger(Tls.class)
                          .error("cannot renew the certificate", cause))
              .otherwise(issuedAt)
              .onSuccess(at -> renewLater(vertx, credentials, certificate, at));
        });
  }

  private static PemKeyCertOptions keys(CertificateAuthority.Identity identity) {
    return new PemKeyCertOptions()
        .setKeyValue(Buffer.buffer(identity.key()))
        .setCertValue(Buffer.buffer(identity.certificate()));
  }
}
