package io.weft.web.auth;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.weft.api.Refusal;
import io.weft.cluster.host.Network;
import io.weft.protocol.Headers;
import io.weft.rm.service.MemberStatus;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.web.http.Exchange;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps the pages of other sites out. It refuses an unknown {@code Origin}, and also an unknown
 * {@code Host}, which another site may have pointed at the cluster (DNS rebinding). The
 * ResourceManagers' pages may call each other's APIs, so that a page carries on when its own
 * ResourceManager has gone.
 */
public final class OriginCheck {
  private static final Pattern ADDRESS = Pattern.compile("[\\d.]+|\\[[\\da-f:.%]+]|localhost");

  private static final int PREFLIGHT_SECONDS = 600;

  private final ResourceManagerSettings settings;
  private final MemberStatus member;

  public OriginCheck(ResourceManagerSettings settings, MemberStatus member) {
    this.settings = settings;
    this.member = member;
  }

  /** The URLs of the APIs of all ResourceManagers and witnesses. */
  public List<String> managers() {
    return member.members().stream().map(MemberStatus.Address::url).toList();
  }

  public Future<?> check(Exchange exchange) {
    exchange
        .response()
        .putHeader("X-Content-Type-Options", "nosniff")
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    String authority =
        requireNonNullElse(exchange.request().getHeader(HttpHeaders.HOST), "")
            .toLowerCase(Locale.ROOT);
    if (!isOwn(authority.replaceFirst(":\\d*$", ""))) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          "this ResourceManager does not go by that name; add the URL to 'publicUrls' in its settings");
    }
    String origin = exchange.request().getHeader(HttpHeaders.ORIGIN);
    if (origin != null && !origin.equals(exchange.request().scheme() + "://" + authority)) {
      if (known()
          .noneMatch(
              origin.replace("//localhost:", "//" + Network.LOOPBACK + ":")::equalsIgnoreCase)) {
        throw new Refusal(
            Refusal.Kind.FORBIDDEN,
            "pages from that origin may not call this cluster; see 'publicUrls' in its settings");
      }
      exchange
          .response()
          .putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN, origin)
          .putHeader(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, Headers.MANAGERS);
      if (exchange.request().method().equals(HttpMethod.OPTIONS)) {
        return allowPreflight(exchange, PREFLIGHT_SECONDS);
      }
    }
    return exchange.proceed();
  }

  /**
   * Refuses with a "try again" that any page may read, since it holds no secret. After a takeover,
   * the other ResourceManagers' pages may call one that is starting and does not know their origins
   * yet.
   */
  public static Future<?> refuseOpenly(Exchange exchange, Refusal tryAgain) {
    exchange.response().putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN, "*");
    if (exchange.request().method().equals(HttpMethod.OPTIONS)) {
      return allowPreflight(exchange, 0);
    }
    exchange.response().putHeader(Headers.TRY_ANOTHER, "true");
    throw tryAgain;
  }

  private static Future<?> allowPreflight(Exchange exchange, int cachedSeconds) {
    exchange.discardBody();
    return exchange
        .response()
        .putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, DELETE")
        .putHeader(
            HttpHeaders.ACCESS_CONTROL_ALLOW_HEADERS,
            "Authorization, Content-Type, Idempotency-Key")
        .putHeader(HttpHeaders.ACCESS_CONTROL_MAX_AGE, Integer.toString(cachedSeconds))
        .setStatusCode(204)
        .end();
  }

  private boolean isOwn(String host) {
    return ADDRESS.matcher(host).matches()
        || Stream.concat(
                Stream.of(settings.network().host(), settings.network().advertisedHost()),
                known().map(url -> url.replaceAll("^\\w+://|:\\d+$", "")))
            .anyMatch(host::equalsIgnoreCase);
  }

  private Stream<String> known() {
    return Stream.concat(managers().stream(), settings.publicUrls().stream().map(URI::toString));
  }
}
