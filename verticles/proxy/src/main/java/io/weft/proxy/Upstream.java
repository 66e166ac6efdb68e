package io.weft.proxy;

import io.netty.handler.ssl.SslContext;
import io.vertx.core.Vertx;
import io.weft.api.Expose;
import io.weft.protocol.proxy.Route;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A route with its instances. It outlasts updates, so a repeat sees the instances of its time. */
final class Upstream {
  /** More than any instance has open, and less than the load of one that is passed over. */
  private static final long OTHER_VERSION_LOAD = Integer.MAX_VALUE / 2;

  private Route route;
  private HoldQueue queue;
  private Duration wakeTime = Duration.ZERO;
  private boolean severalVersions;
  private boolean closed;
  private List<Instance> instances = List.of();
  private TrustedProxies trusted = new TrustedProxies(List.of());
  private @Nullable SslContext certificate;
  private @Nullable String problem;
  private boolean loaded;
  private int turn;

  Upstream(Route route, HoldQueue queue) {
    this.route = route;
    this.queue = queue;
  }

  void update(Route next, List<Instance> members, HoldQueue waiting, Vertx vertx) {
    instances = members;
    queue = waiting;
    severalVersions = members.stream().map(Instance::meter).distinct().count() > 1;
    wakeTime =
        Duration.ofMillis(
            next.targets().stream().mapToLong(Route.Target::wakeMillis).max().orElse(0));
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

  HoldQueue queue() {
    return queue;
  }

  /** How long a request is held for an instance. It is zero unless the service scales to zero. */
  Duration wakeTime() {
    return wakeTime;
  }

  /** Notes that no update will bring this route another instance. */
  void close() {
    closed = true;
  }

  boolean isClosed() {
    return closed;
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
   *
   * <p>A version that fails fast always has the fewest open. So among several versions, the turn
   * alone chooses the version, which gives each the share of its instances. A repeat takes no turn.
   */
  @Nullable Instance pick(List<Instance> tried, long now) {
    int count = instances.size();
    int start = turn;
    Meter version = null;
    if (severalVersions && tried.isEmpty()) {
      version = instances.get(start % count).meter();
      turn = start % count + 1;
    }
    Instance best = null;
    long lowest = Long.MAX_VALUE;
    for (int i = 0; i < count && lowest > 0; i++) {
      int index = (start + i) % count;
      Instance candidate = instances.get(index);
      long load = candidate.load(now);
      if (version != null && !version.equals(candidate.meter())) {
        load += OTHER_VERSION_LOAD;
      }
      if (load < lowest && !candidate.hasLeft() && !tried.contains(candidate)) {
        best = candidate;
        lowest = load;
        turn = severalVersions ? turn : index + 1;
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
