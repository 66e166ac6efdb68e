package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.weft.protocol.Codec;
import io.weft.protocol.report.AppUpdate;
import io.weft.rm.service.AppService;
import io.weft.web.http.Exchange;
import io.weft.web.http.RequestLimits;

/**
 * Streams one app's updates as lines of JSON. The next line is read only once the last has been
 * sent, so a client that does not read costs one line of memory.
 */
public final class AppUpdateStream {

  private final Exchange exchange;
  private boolean sending;

  public AppUpdateStream(Exchange exchange) {
    this.exchange = exchange;
  }

  public Future<?> follow(AppService apps) {
    exchange.request().resume();
    exchange.limitSendBuffer(RequestLimits.STREAM_BYTES);
    return apps.follow(exchange.app(), this::send, exchange::fail)
        .onSuccess(unfollow -> exchange.keepAlive(this::keepAlive, unfollow));
  }

  private void send(AppUpdate update, Runnable onSent) {
    if (exchange.isOver()) {
      return;
    }
    Buffer line = Buffer.buffer(Codec.encode(update)).appendString("\n");
    if (update.last()) {
      exchange.lines().end(line);
    } else {
      sending = true;
      exchange
          .lines()
          .write(line)
          .onSuccess(
              sent -> {
                sending = false;
                onSent.run();
              });
    }
  }

  private void keepAlive() {
    if (!sending) {
      exchange.sendBlankLine();
    }
  }
}
