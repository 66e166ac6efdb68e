package io.weft.web.auth;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.rm.service.TenantService;
import io.weft.web.http.Exchange;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Admits the requests that have a valid token and are within their user's rate limit. It also
 * closes a stream once the stream's token has expired or is revoked.
 */
public final class AuthHandler {
  private static final long SWEEP_MILLIS = 1000;

  private final List<Exchange> admitted = new ArrayList<>();
  private final TenantService tenants;
  private final RateLimiter rateLimiter;

  public AuthHandler(Vertx vertx, TenantService tenants, int requestsPerSecond) {
    this.tenants = tenants;
    this.rateLimiter = new RateLimiter(requestsPerSecond);
    vertx.setPeriodic(SWEEP_MILLIS, due -> sweep());
  }

  public Future<?> admit(Exchange exchange) {
    return tenants
        .verify(exchange.credentials("Bearer"))
        .map(
            token -> {
              exchange.identify(token);
              requireValid(exchange);
              rateLimiter.admit(token.caller().user(), System.nanoTime());
              return admitted.add(exchange);
            });
  }

  /**
   * Checks the token again. The request may have waited for a takeover, and until then this
   * ResourceManager may not have known every revocation.
   */
  public Future<?> admitAgain(Exchange exchange) {
    requireValid(exchange);
    return exchange.proceed();
  }

  private void requireValid(Exchange exchange) {
    Optional<Refusal> refusal = whyEnded(exchange);
    if (refusal.isPresent()) {
      throw refusal.get();
    }
  }

  private Optional<Refusal> whyEnded(Exchange exchange) {
    return tenants.whyEnded(exchange.token().orElseThrow());
  }

  private void sweep() {
    rateLimiter.forgetIdle(System.nanoTime());
    admitted.removeIf(Exchange::isOver);
    admitted.stream()
        .filter(exchange -> exchange.response().headWritten() && whyEnded(exchange).isPresent())
        .toList()
        .forEach(Exchange::abort);
  }
}
