package io.weft.web;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.weft.api.Refusal;
import io.weft.cluster.Network;
import io.weft.journal.Card;
import io.weft.journal.Standing;
import io.weft.protocol.Headers;
import io.weft.rm.ManagerSettings;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps other sites out. A name that the cluster does not know may have been pointed at it by a
 * page that wants to pass as its own. The ResourceManagers' pages may call each other, which is how
 * one carries on when its own has gone.
 */
final class Origins {
  private static final Pattern ADDRESS = Pattern.compile("[\\d.]+|\\[[\\da-f:.%]+]|localhost");

  private final ManagerSettings settings;
  private final Supplier<Standing> standing;

  Origins(ManagerSettings settings, Supplier<Standing> standing) {
    this.settings = settings;
    this.standing = standing;
  }

  /** Of the APIs of all ResourceManagers and witnesses. */
  List<String> managers() {
    return standing.get().members().stream()
        .map(Standing.Member::card)
        .filter(Objects::nonNull)
        .map(Card::url)
        .toList();
  }

  Future<?> check(Exchange exchange) {
    exchange.request().pause();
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
        exchange.discardBody();
        return exchange
            .response()
            .putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT")
            .putHeader(
                HttpHeaders.ACCESS_CONTROL_ALLOW_HEADERS,
                "Authorization, Content-Type, Idempotency-Key")
            .putHeader(HttpHeaders.ACCESS_CONTROL_MAX_AGE, "600")
            .setStatusCode(204)
            .end();
      }
    }
    exchange.proceed();
    return Future.succeededFuture();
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
