package io.weft.web.auth;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.report.LinkReport;
import io.weft.protocol.report.TokenReport;
import io.weft.web.http.Exchange;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Makes and redeems the links that sign a browser in once. A link is known only to the
 * ResourceManager that made it, and leads there.
 */
public final class SignInLinks {
  private static final Duration LIFE = Duration.ofMinutes(15);
  private static final int MAX_PER_USER = 100;
  private static final int MAX_BODY_BYTES = 100;

  private record Link(String user, TokenReport token, long timer) {}

  private final Map<String, Link> byCode = new LinkedHashMap<>();
  private final Supplier<String> url;

  public SignInLinks(Supplier<String> url) {
    this.url = url;
  }

  /** The code is in the fragment, which a browser sends to no server or proxy. */
  public Future<?> create(Exchange exchange) {
    String user = exchange.user();
    List<String> own =
        byCode.keySet().stream()
            .filter(code -> requireNonNull(byCode.get(code)).user().equals(user))
            .toList();
    if (own.size() >= MAX_PER_USER) {
      exchange.vertx().cancelTimer(requireNonNull(byCode.remove(own.get(0))).timer());
    }
    String code = UUID.randomUUID().toString().replace("-", "");
    long timer = exchange.vertx().setTimer(LIFE.toMillis(), expired -> byCode.remove(code));
    byCode.put(
        code,
        new Link(
            user, exchange.token().orElseThrow().report(exchange.credentials("Bearer")), timer));
    return exchange.json(new LinkReport(url.get() + "/#code=" + code));
  }

  public Future<?> redeem(Exchange exchange) {
    return exchange
        .body(MAX_BODY_BYTES)
        .compose(
            code -> {
              Link link = byCode.remove(code.toString());
              if (link == null) {
                throw new Refusal(
                    Refusal.Kind.UNAUTHENTICATED,
                    "this link has been used, or has expired; 'weft ui' prints a new one");
              }
              exchange.vertx().cancelTimer(link.timer());
              return exchange.json(link.token());
            });
  }
}
