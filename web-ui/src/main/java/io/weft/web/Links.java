package io.weft.web;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.report.LinkReport;
import io.weft.protocol.report.TokenReport;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Links that sign a browser in once. Each is known only to the ResourceManager that made it, and
 * leads to that one.
 */
final class Links {
  private static final Duration LIFE = Duration.ofMinutes(15);
  private static final int MAX_OPEN = 1000;
  private static final int MAX_BODY_BYTES = 100;

  private record Link(TokenReport token, long timer) {}

  private final Map<String, Link> byCode = new HashMap<>();
  private final Supplier<String> url;

  Links(Supplier<String> url) {
    this.url = url;
  }

  /** The code is in the fragment, which a browser sends to no server or proxy. */
  Future<?> create(Exchange exchange) {
    if (byCode.size() >= MAX_OPEN) {
      throw Refusal.unavailable(MAX_OPEN + " links are still unused; try again in some minutes");
    }
    String code = UUID.randomUUID().toString().replace("-", "");
    long timer = exchange.vertx().setTimer(LIFE.toMillis(), expired -> byCode.remove(code));
    byCode.put(
        code,
        new Link(exchange.token().orElseThrow().report(exchange.credentials("Bearer")), timer));
    return exchange.json(new LinkReport(url.get() + "/#code=" + code));
  }

  Future<?> redeem(Exchange exchange) {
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
