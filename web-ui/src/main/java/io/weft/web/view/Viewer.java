package io.weft.web.view;

import io.vertx.core.buffer.Buffer;
import io.weft.web.http.Exchange;
import io.weft.web.http.LineWriter;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * One open page. It gets changes while it keeps up, gets the whole view again after falling behind,
 * and is dropped if it stays behind.
 */
final class Viewer {
  private static final long MAX_LAG_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Exchange exchange;
  private final LineWriter lines;
  private boolean inSync;
  private long keptUpAtNanos = System.nanoTime();

  Viewer(Exchange exchange) {
    this.exchange = exchange;
    this.lines = new LineWriter(exchange);
  }

  void send(Buffer change, Supplier<Buffer> whole) {

    if (exchange.isOver()) {
      return;
    }
    if (exchange.response().writeQueueFull()) {
      inSync = false;
      if (System.nanoTime() - keptUpAtNanos > MAX_LAG_NANOS) {
        exchange.abort();
      }
      return;
    }
    lines.write(inSync ? change : whole.get());
    inSync = true;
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
