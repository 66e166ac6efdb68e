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

/** Streams a range of a container's log. */
public final class LogRoutes {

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
    exchange.request().resume();
    return exchange.holding(
        RequestLimits.NODE_CALL_BYTES + 2 * Math.min(limit, LogChunk.MAX_BYTES),
        () -> stream(exchange, log, offset, limit));
  }

  private Future<Void> stream(Exchange exchange, LogService.Log log, long offset, long limit) {
    return logs.read(log, offset, limit)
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
