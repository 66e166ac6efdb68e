package io.weft.web.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.cluster.http.RateLimiter;
import io.weft.rm.access.Token;
import io.weft.rm.service.TenantService;
import io.weft.web.http.Exchange;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Admits the requests that have a valid token and are within their user's rate limit. It also
 * closes a stream once the stream's token has expired or is revoked.
 */
public final class AuthHandler {
  private static final long SWEEP_MILLIS = 1000;
  private static final long BURST_SECONDS = 2;
  private static final String BEARER = "Bearer ";
  private static final Set<String> SCRAPED_PATHS = Set.of("/metrics", "/api/v1/prometheus/targets");

  private final Set<Exchange> admitted = new LinkedHashSet<>();
  private final TenantService tenants;
  private final RateLimiter rateLimiter;
  private final int requestsPerSecond;

  /** Each token is asked about twice in a row, and is verified once. */
  private byte[] lastText = new byte[0];

  private @Nullable Future<Token> lastToken;

  public AuthHandler(Vertx vertx, TenantService tenants, int requestsPerSecond) {
    this.tenants = tenants;
    this.rateLimiter = new RateLimiter(requestsPerSecond, BURST_SECONDS * requestsPerSecond);
    this.requestsPerSecond = requestsPerSecond;
    vertx.setPeriodic(SWEEP_MILLIS, due -> sweep());
  }

  /** Whether an {@code Authorization} header has a token that is in force. */
  public boolean isValid(String header) {
    if (!header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return false;
    }
    Token token = verify(header.substring(BEARER.length()).strip()).result();
    return token != null && tenants.whyEnded(token).isEmpty();
  }

  public Future<?> admit(Exchange exchange) {
    return verify(exchange.credentials("Bearer"))
        .map(
            token -> {
              exchange.identify(token);
              requireValid(exchange);
              requireWithinRate(token.caller().user());
              if (!SCRAPED_PATHS.contains(exchange.normalizedPath())) {
                tenants.requireMoreThanScraping(token);
              }
              admitted.add(exchange);
              // Otherwise the bodies of a second's requests would stay, beyond any quota.
              exchange.whenOver(() -> admitted.remove(exchange));
              return token;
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

  private Future<Token> verify(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    if (lastToken == null || !MessageDigest.isEqual(bytes, lastText)) {
      lastText = bytes;
      lastToken = tenants.verify(text);
    }
    return lastToken;
  }

  private void requireWithinRate(String user) {
    Duration wait = rateLimiter.acquire(user, System.nanoTime());
    if (!wait.isZero()) {
      throw Refusal.throttled(user + " may make " + requestsPerSecond + " requests a second", wait);
    }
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
    admitted.stream()
        .filter(exchange -> exchange.response().headWritten() && whyEnded(exchange).isPresent())
        .toList()
        .forEach(Exchange::abort);
  }
}
