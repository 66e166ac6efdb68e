package io.weft.web.auth;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.weft.cluster.http.AddressRateLimiter;
import io.weft.cluster.http.HttpGuard;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Headers;
import io.weft.protocol.report.AuditReport;
import io.weft.rm.access.Token;
import io.weft.rm.service.TenantService;
import io.weft.web.http.Exchange;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Adds a line to the audit log for each change and each refusal that the API answers. */
public final class Auditor {

  private static final int MAX_TEXT_LENGTH = 300;
  private static final int FIRST_REFUSAL_STATUS = 400;

  /** Anyone can cause refusals without a token, so they must not push the others out of the log. */
  private static final int TOKENLESS_PER_SECOND = 1;

  private static final int TOKENLESS_BURST = 50;
  private static final long UNLISTED_MILLIS = 5000;
  private static final int UNAUTHENTICATED_STATUS = 401;

  /** The daemons' and the masters' own traffic, and dry runs, which do not count as changes. */
  private static final Pattern NO_CHANGE =
      Pattern.compile("/internal/v1/blobs/.*|/api/v1/apps/[^/]+/master/calls|/api/v1/apps/dry-run");

  private static final Pattern STDIN = Pattern.compile("/api/v1/apps/[^/]+/stdin");

  /** Errors that are ordinary answers, and do not count as refusals. */
  private static final Pattern NO_REFUSAL =
      Pattern.compile(
          "GET /ready 503|GET /api/v1/uploads/\\w+ 404|GET /favicon.ico 401"
              + "|GET /api/v1/apps/[^/]+/exec 503");

  private final AddressRateLimiter tokenless =
      new AddressRateLimiter(TOKENLESS_PER_SECOND, TOKENLESS_BURST);
  private final TenantService tenants;
  private final String resourceManager;
  private final ClusterKey key;
  private long unlisted;

  public Auditor(TenantService tenants, String resourceManager, ClusterKey key) {
    this.tenants = tenants;
    this.resourceManager = resourceManager;
    this.key = key;
  }

  /** The header's value with which a standby names the client of a request that it forwards. */
  public static String signedClientAddress(Exchange exchange, ClusterKey key) {
    String address = exchange.request().remoteAddress().hostAddress();
    return address + " " + key.signText(ClusterKey.Purpose.CLIENT_ADDRESS, address);
  }

  public Future<?> watch(Exchange exchange) {
    String from = clientOf(exchange);
    exchange.beforeReply(() -> record(exchange, from));
    return exchange.proceed();
  }

  /** Adds a line for what a client has begun on a WebSocket. */
  public void recordSession(Exchange exchange, String detail) {
    exchange.note(detail);
    write(exchange, clientOf(exchange));
  }

  private void record(Exchange exchange, String from) {
    HttpServerRequest request = exchange.request();
    String path = pathOf(exchange);
    int status = exchange.response().getStatusCode();
    boolean refused = status >= FIRST_REFUSAL_STATUS;
    boolean reads =
        Set.of(HttpMethod.GET, HttpMethod.OPTIONS).contains(request.method())
            && !path.startsWith("/api/v1/cluster/backup");
    if (exchange.isRelayed()
        || (refused
            ? isOrdinaryError(request.method(), path, status)
            : reads || isRoutine(path, exchange))) {
      return;
    }
    if (refused
        && !HttpGuard.isProved(request.connection())
        && !tokenless.admits(from, System.nanoTime())) {
      countUnlisted(exchange.vertx());
      return;
    }
    write(exchange, from);
  }

  static boolean isOrdinaryError(HttpMethod method, String path, int status) {
    return NO_REFUSAL.matcher(method + " " + path + " " + status).matches();
  }

  private void write(Exchange exchange, String from) {
    Optional<Token> token = exchange.token();
    tenants.audit(
        new AuditReport(
            AuditReport.VERSION,
            System.currentTimeMillis(),
            resourceManager,
            token.map(each -> each.caller().user()).orElse(null),
            token.map(Token::id).orElse(null),
            from,
            StringUtils.abbreviate(exchange.request().method().name(), 16) + " " + pathOf(exchange),
            exchange.response().getStatusCode(),
            StringUtils.abbreviate(exchange.detail(), MAX_TEXT_LENGTH)));
  }

  private static String pathOf(Exchange exchange) {
    return StringUtils.abbreviate(exchange.normalizedPath(), MAX_TEXT_LENGTH);
  }

  /** Of the many writes of a task's input, only the first has a detail and is listed. */
  private static boolean isRoutine(String path, Exchange exchange) {
    return NO_CHANGE.matcher(path).matches()
        || (STDIN.matcher(path).matches() && exchange.detail().isEmpty());
  }

  private void countUnlisted(Vertx vertx) {
    if (unlisted++ > 0) {
      return;
    }
    vertx.setTimer(
        UNLISTED_MILLIS,
        due -> {
          tenants.audit(
              new AuditReport(
                  AuditReport.VERSION,
                  System.currentTimeMillis(),
                  resourceManager,
                  null,
                  null,
                  "",
                  "",
                  UNAUTHENTICATED_STATUS,
                  unlisted + " more refusals of requests without a valid token are not listed"));
          unlisted = 0;
        });
  }

  private String clientOf(Exchange exchange) {
    String[] signed =
        requireNonNullElse(exchange.request().getHeader(Headers.CLIENT), "").split(" ", 2);
    return signed.length == 2
            && key.verifiesText(ClusterKey.Purpose.CLIENT_ADDRESS, signed[0], signed[1])
        ? signed[0]
        : exchange.request().remoteAddress().hostAddress();
  }
}
