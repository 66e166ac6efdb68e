package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.Refusal;
import io.weft.protocol.Headers;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.rm.service.LogService;
import io.weft.web.http.Exchange;
import io.weft.web.http.RequestLimits;

/** Streams a range of a container's log, or its last lines. */
public final class LogRoutes {

  private static final long WHOLE_LOG = -1;

  private final LogService logs;

  public LogRoutes(LogService logs) {
    this.logs = logs;
  }

  public Future<?> read(Exchange exchange) {
    long offset = exchange.number("offset", 0, Long.MAX_VALUE, 0);
    LogService.Log log =
        new LogService.Log(
            exchange.app(),
            AppRoutes.containerId(exchange.path("container")),
            LogStream.parse(exchange.path("stream"))
                .orElseThrow(() -> Refusal.invalid("a log is 'stdout' or 'stderr'")),
            exchange.flag("reader") ? offset : 0);

    long limit = exchange.number("limit", 1, Long.MAX_VALUE, Long.MAX_VALUE);
    long lines = exchange.number("tail", 0, Long.MAX_VALUE, WHOLE_LOG);
    if (lines != WHOLE_LOG && offset > 0) {
      throw Refusal.invalid("give 'tail' or 'offset', not both");
    }
    exchange.request().resume();
    return exchange.holding(
        RequestLimits.NODE_CALL_BYTES + 2 * Math.min(limit, LogChunk.MAX_BYTES),
        () ->
            lines == WHOLE_LOG
                ? logs.read(log, offset, limit)
                    .compose(first -> stream(exchange, log, first, limit))
                : streamTail(exchange, log, lines, limit));
  }

  /** What the log gains during the search is left out, so that no line is added to the tail. */
  private Future<Void> streamTail(Exchange exchange, LogService.Log log, long lines, long limit) {
    return logs.findTail(log, lines, limit, () -> !exchange.isOver())
        .compose(
            tail -> {
              exchange.response().putHeader(Headers.LOG_TAIL, Long.toString(tail.start()));
              return logs.read(log, tail.start(), limit).map(first -> first.asOf(tail.end()));
            })
        .compose(first -> stream(exchange, log, first, limit));
  }

  private Future<Void> stream(Exchange exchange, LogService.Log log, LogChunk first, long limit) {
    long bytes = Math.min(limit, Math.max(0, first.logLength() - first.offset()));
    exchange
        .response()
        .putHeader(HttpHeaders.CONTENT_TYPE, "application/octet-stream")
        .putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(bytes))
        .putHeader(Headers.LOG_OFFSET, Long.toString(first.offset()))
        .putHeader(Headers.LOG_LENGTH, Long.toString(first.logLength()));
    return Future.future(
        done -> send(log, first, first.offset() + bytes, exchange.response(), done));
  }

  /** Each chunk is read only once the chunk before it has been sent. */
  private void send(
      LogService.Log log,
      LogChunk chunk,
      long end,
      HttpServerResponse response,
      Promise<Void> done) {
    if (chunk.end() >= end) {
      response.end(Buffer.buffer(chunk.bytes())).onComplete(done);
      return;
    }
    response
        .write(Buffer.buffer(chunk.bytes()))
        .compose(written -> logs.read(log, chunk.end(), end - chunk.end()))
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
}
