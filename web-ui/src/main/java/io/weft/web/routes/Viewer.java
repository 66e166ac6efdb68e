package io.weft.web.routes;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.weft.web.http.Exchange;
import io.weft.web.http.LineWriter;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * One open page. It is sent changes while it keeps up, starts afresh after falling behind, and is
 * dropped if it stays behind.
 */
final class Viewer {
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Exchange exchange;
  private final LineWriter lines;
  private boolean inStep;
  private long keptUpAtNanos = System.nanoTime();

  Viewer(Exchange exchange) {
    this.exchange = exchange;
    this.lines = new LineWriter(exchange);
  }

  void send(Buffer change, Supplier<Buffer> whole) {
    HttpServerResponse response = exchange.response();
    if (response.closed() || response.ended()) {
      return;
    }
    if (response.writeQueueFull()) {
      inStep = false;
      if (System.nanoTime() - keptUpAtNanos > PATIENCE_NANOS) {
        exchange.abort();
      }
      return;
    }
    lines.write(inStep ? change : whole.get());
    inStep = true;
    keptUpAtNanos = System.nanoTime();
  }

  void fail(Throwable cause) {
    if (exchange.response().headWritten()
        && !exchange.response().closed()
        && !exchange.response().writeQueueFull()) {
      exchange.response().end();
    } else {
      exchange.fail(cause);
    }
  }
}
