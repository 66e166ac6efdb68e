package io.weft.web.routes;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.engine.query.Reports;
import io.weft.engine.state.AppLogs;
import io.weft.engine.tenants.LogRetention;
import io.weft.protocol.Caller;
import io.weft.protocol.Headers;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.sdk.internal.LogCalls;
import io.weft.web.http.Exchange;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/**
 * Streams a range of a container's log, from its node until it has been collected, and then from
 * the bundles.
 */
public final class LogRoutes {
  /** The attached reader's {@code printed} is the offset up to which it has all of the log. */
  private record Wanted(
      Caller caller, String app, ContainerId container, LogStream stream, long printed) {}

  private final ResourceManagerVerticle manager;
  private final NodeClient nodes;

  public LogRoutes(ResourceManagerVerticle manager, NodeClient nodes) {
    this.manager = manager;
    this.nodes = nodes;
  }

  public Future<?> read(Exchange exchange) {
    long offset = exchange.number("offset", 0, Long.MAX_VALUE, 0);
    Wanted log =
        new Wanted(
            exchange.caller(),
            exchange.path("app"),
            AppRoutes.containerId(exchange.path("container")),
            LogStream.parse(exchange.path("stream"))
                .orElseThrow(() -> Refusal.invalid("a log is 'stdout' or 'stderr'")),
            exchange.flag("reader") ? offset : 0);

    long limit = exchange.number("limit", 1, Long.MAX_VALUE, Long.MAX_VALUE);
    exchange.request().resume();
    return exchange.holding(
        NodeClient.RELAY_BYTES + 2 * Math.min(limit, LogChunk.MAX_BYTES),
        () -> stream(exchange, log, offset, limit));
  }

  private Future<Void> stream(Exchange exchange, Wanted log, long offset, long limit) {
    return chunk(log, offset, limit, true)
        .compose(
            first -> {
              long bytes = Math.min(limit, Math.max(0, first.logLength() - first.offset()));
              exchange
                  .response()
                  .putHeader(HttpHeaders.CONTENT_TYPE, "application/octet-stream")
                  .putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(bytes))
                  .putHeader(Headers.LOG_OFFSET, Long.toString(first.offset()))
                  .putHeader(Headers.LOG_LENGTH, Long.toString(first.logLength()));
              return Future.<Void>future(
                  done -> send(log, first, first.offset() + bytes, exchange.response(), done));
            });
  }

  /** Each chunk is read once the one before has left. */
  private void send(
      Wanted log, LogChunk chunk, long end, HttpServerResponse response, Promise<Void> done) {
    if (chunk.end() >= end) {
      response.end(Buffer.buffer(chunk.bytes())).onComplete(done);
      return;
    }
    response
        .write(Buffer.buffer(chunk.bytes()))
        .compose(written -> chunk(log, chunk.end(), end - chunk.end(), true))
        .onComplete(
            next -> {
              if (next.offset() == chunk.end() && next.bytes().length > 0) {
                send(log, next, end, response, done);
              } else {
                done.fail(Refusal.unavailable("the log was rotated while it was read"));
              }
            },
            done::fail);
  }

  /** A node removes a log once it is collected, which may happen between the two looks. */
  private Future<LogChunk> chunk(Wanted log, long offset, long limit, boolean mayLookAgain) {
    int maxBytes = (int) Math.min(limit, LogChunk.MAX_BYTES);
    return manager
        .decide(
            (engine, now) ->
                engine.onLogs(logs -> logs.find(log.caller(), log.app(), log.container())))
        .compose(
            where ->
                manager
                    .logs()
                    .read(where, log.stream(), offset, maxBytes)
                    .compose(
                        collected ->
                            collected.isPresent()
                                ? Future.succeededFuture(collected)
                                : fromNode(where, log, offset, maxBytes))
                    .compose(
                        found ->
                            found.isEmpty() && mayLookAgain
                                ? chunk(log, offset, limit, false)
                                : Future.succeededFuture(
                                    found.orElseGet(() -> nothing(where, log.stream(), offset)))));
  }

  private Future<Optional<LogChunk>> fromNode(
      LogRetention.Whereabouts where, Wanted log, long offset, int maxBytes) {
    Reports.Location location = where.onNode();
    if (location == null) {
      return Future.succeededFuture(Optional.empty());
    }
    return nodes
        .open(
            HttpMethod.GET,
            location,
            "/%s?app=%s&offset=%s&limit=%s&printed=%s"
                .formatted(log.stream(), where.container().app(), offset, maxBytes, log.printed()))
        .compose(request -> request.send().compose(LogRoutes::chunkIn))
        .recover(
            cause ->
                Future.failedFuture(NodeClient.explain(Refusal.Kind.UNAVAILABLE, location, cause)));
  }

  private static Future<Optional<LogChunk>> chunkIn(HttpClientResponse reply) {
    return switch (reply.statusCode()) {
      case 200 -> LogCalls.chunkIn(reply).map(Optional::of);
      case 404 -> Future.succeededFuture(Optional.empty());
      default -> Future.failedFuture("it answered with HTTP " + reply.statusCode());
    };
  }

  /** An empty log is stored nowhere. Of any other, this says what has become. */
  private static LogChunk nothing(LogRetention.Whereabouts where, LogStream stream, long offset) {
    Container container = where.container();
    Exit exit = container.exit();
    if (exit == null || stream.lengthIn(exit.usage()) == 0) {
      return new LogChunk(offset, 0, new byte[0]);
    }
    AppLogs.Removal removal = where.removal();
    String logs = "the logs of " + container.id();
    if (removal != null && removal.atMillis() >= requireNonNull(container.endedAtMillis())) {
      throw Refusal.notFound(
          logs
              + " were removed by "
              + Instant.ofEpochMilli(removal.atMillis()).truncatedTo(ChronoUnit.SECONDS)
              + ", since "
              + removal.reason());
    }
    throw Refusal.notFound(
        logs
            + (where.onNode() == null
                ? " were still on " + container.node() + " when that was lost"
                : " are no longer on " + container.node() + ", and were never collected"));
  }
}
