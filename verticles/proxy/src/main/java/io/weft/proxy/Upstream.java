package io.weft.proxy;

import io.netty.handler.ssl.SslContext;
import io.vertx.core.Vertx;
import io.weft.api.Expose;
import io.weft.protocol.proxy.Route;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A route with its instances. It outlasts updates, so a repeat sees the instances of its time. */
final class Upstream {
  private Route route;
  private List<Instance> instances = List.of();
  private TrustedProxies trusted = new TrustedProxies(List.of());
  private @Nullable SslContext certificate;
  private @Nullable String problem;
  private boolean loaded;
  private int turn;

  Upstream(Route route) {
    this.route = route;
  }

  void update(Route next, List<Instance> members, Vertx vertx) {
    instances = members;
    if (!loaded || !next.equals(route)) {
      loaded = true;
      route = next;
      trusted = new TrustedProxies(next.expose().trustedProxies());
      loadCertificate(vertx);
    }
  }

  Route route() {
    return route;
  }

  String path() {
    return route.expose().path();
  }

  TrustedProxies trusted() {
    return trusted;
  }

  @Nullable SslContext certificate() {
    return certificate;
  }

  Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  /**
   * Picks the instance for a request or a connection: the one with the fewest open, and among
   * equals the next in turn. One that has lately failed to connect is the last choice.
   */
  @Nullable Instance pick(List<Instance> tried) {
    long now = System.nanoTime();
    int count = instances.size();
    Instance best = null;
    long lowest = Long.MAX_VALUE;
    int start = turn;
    for (int i = 0; i < count && lowest > 0; i++) {
      int index = (start + i) % count;
      Instance candidate = instances.get(index);
      long load = candidate.load(now);
      if (load < lowest && !candidate.hasLeft() && !tried.contains(candidate)) {
        best = candidate;
        lowest = load;
        turn = index + 1;
      }
    }
    return best;
  }

  /** A certificate that works stays in use if its successor cannot be read. */
  private void loadCertificate(Vertx vertx) {
    String secret = route.expose().tls();
    String pem = route.pem();
    problem = null;
    if (secret == null || pem == null) {
      certificate = null;
      if (secret != null) {
        problem =
            "%s has no certificate: the secret '%s' does not exist".formatted(route.name(), secret);
      }
      return;
    }
    try {
      certificate =
          Pem.parse(pem, vertx).serverContext(route.expose().protocol() == Expose.Protocol.HTTP);
    } catch (IllegalArgumentException bad) {
      problem =
          "%s cannot use the secret '%s' for TLS: %s"
              .formatted(route.name(), secret, bad.getMessage());
    }
  }
}
