package io.weft.web.auth;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.weft.cluster.host.DiskTask;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Headers;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.AuditReport;
import io.weft.rm.ManagerSettings;
import io.weft.rm.access.Token;
import io.weft.web.http.Exchange;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes down each change and each refusal that this ResourceManager answers. They have a file
 * each, so that no flood of refusals, which needs no token, can push a change out. Use it on the
 * API's context.
 */
public final class Auditor {
  private static final Logger LOG = LoggerFactory.getLogger(Auditor.class);
  private static final int MAX_UNWRITTEN = 10_000;
  private static final int MAX_TEXT_LENGTH = 300;
  private static final int FIRST_REFUSAL_STATUS = 400;

  /** The daemons' own traffic, and a master's. */
  private static final Pattern NO_CHANGE =
      Pattern.compile("/internal/v1/blobs/.*|/api/v1/apps/[^/]+/master/calls");

  /** Here, no is an answer. */
  private static final Pattern QUESTION =
      Pattern.compile("GET /ready 503|GET /api/v1/uploads/\\w+ 404|GET /favicon.ico 401");

  private final WorkerExecutor writer;
  private final String manager;
  private final ClusterKey key;
  private final AuditFile changes;
  private final AuditFile refusals;
  private int unwritten;
  private long lost;

  public Auditor(Vertx vertx, ManagerSettings settings, ClusterKey key) {
    this.writer = vertx.createSharedWorkerExecutor("weft-audit", 1);
    this.manager = settings.id();
    this.key = key;
    this.changes = new AuditFile(settings.dataDir().resolve("audit/changes.jsonl"), 15);
    this.refusals = new AuditFile(settings.dataDir().resolve("audit/refusals.jsonl"), 3);
  }

  /** The header by which a standby says whose request it passes on. */
  public static String vouchFor(Exchange exchange, ClusterKey key) {
    String address = exchange.request().remoteAddress().hostAddress();
    return address + " " + key.signText(ClusterKey.Purpose.CLIENT_ADDRESS, address);
  }

  public Future<?> watch(Exchange exchange) {
    String from = clientOf(exchange);
    exchange.beforeReply(() -> record(exchange, from));
    exchange.proceed();
    return Future.succeededFuture();
  }

  public Future<?> list(Exchange exchange) {
    exchange.requireAdministrator("read the audit log");
    int limit = (int) exchange.number("limit", 1, 10_000, 100);
    String user = exchange.request().getParam("user");
    Predicate<AuditReport> wanted = line -> user == null || user.equals(line.user());
    return writer
        .executeBlocking(
            () ->
                Stream.concat(
                        changes.read(wanted, limit).stream(), refusals.read(wanted, limit).stream())
                    .sorted(Comparator.comparingLong(AuditReport::atMillis).reversed())
                    .limit(limit)
                    .toList(),
            false)
        .compose(exchange::json);
  }

  private void record(Exchange exchange, String from) {
    HttpServerRequest request = exchange.request();
    String path = StringUtils.abbreviate(exchange.normalizedPath(), MAX_TEXT_LENGTH);
    int status = exchange.response().getStatusCode();
    boolean refused = status >= FIRST_REFUSAL_STATUS;
    boolean reads =
        Set.of(HttpMethod.GET, HttpMethod.OPTIONS).contains(request.method())
            && !path.startsWith("/api/v1/cluster/backup");
    if (exchange.isRelayed()
        || (refused
            ? QUESTION.matcher(request.method() + " " + path + " " + status).matches()
            : reads || NO_CHANGE.matcher(path).matches())) {
      return;
    }
    Optional<Token> token = exchange.token();
    write(
        new AuditReport(
            AuditReport.VERSION,
            System.currentTimeMillis(),
            manager,
            token.map(each -> each.caller().user()).orElse(null),
            token.map(Token::id).orElse(null),
            from,
            StringUtils.abbreviate(request.method().name(), 16) + " " + path,
            status,
            StringUtils.abbreviate(exchange.detail(), MAX_TEXT_LENGTH)));
  }

  public void write(AuditReport line) {
    boolean refused = line.status() >= FIRST_REFUSAL_STATUS;
    if (unwritten >= (refused ? MAX_UNWRITTEN / 2 : MAX_UNWRITTEN)) {
      lost++;
      return;
    }
    unwritten++;
    DiskTask append = () -> (refused ? refusals : changes).append(line);
    append
        .runOn(writer)
        .onComplete(
            written -> {
              unwritten--;
              if (written.failed() && lost++ == 0) {
                LOG.error(
                    "the audit log cannot be written: {}", IoErrors.describe(written.cause()));
              } else if (written.succeeded() && lost > 0 && unwritten == 0) {
                String gap = lost + " lines before this could not be written";
                lost = 0;
                write(
                    new AuditReport(
                        AuditReport.VERSION,
                        System.currentTimeMillis(),
                        manager,
                        null,
                        null,
                        "",
                        "",
                        0,
                        gap));
              }
            });
  }

  private String clientOf(Exchange exchange) {
    String[] vouched =
        requireNonNullElse(exchange.request().getHeader(Headers.CLIENT), "").split(" ", 2);
    return vouched.length == 2
            && key.verifiesText(ClusterKey.Purpose.CLIENT_ADDRESS, vouched[0], vouched[1])
        ? vouched[0]
        : exchange.request().remoteAddress().hostAddress();
  }
}
