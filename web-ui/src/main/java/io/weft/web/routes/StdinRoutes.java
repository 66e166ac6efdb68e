package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.protocol.Blob;
import io.weft.protocol.StdinWrite;
import io.weft.rm.service.StdinService;
import io.weft.web.http.Exchange;
import io.weft.web.http.RequestLimits;

/** Takes the standard input of an app's only task. */
public final class StdinRoutes {
  private final StdinService stdin;

  public StdinRoutes(StdinService stdin) {
    this.stdin = stdin;
  }

  public Future<?> write(Exchange exchange) {
    int attempt = (int) exchange.number("attempt", 1, Integer.MAX_VALUE, 1);
    long offset = exchange.number("offset", 0, Long.MAX_VALUE, 0);
    StdinWrite.Next next = StdinWrite.Next.parse(exchange.request().getParam("next", "more"));
    return exchange
        .body(StdinWrite.MAX_BYTES)
        .compose(
            body -> {
              if (offset == 0 && body.length() > 0) {
                exchange.note("the input of attempt " + attempt + " begins");
              }
              StdinWrite write = new StdinWrite(attempt, offset, new Blob(body.getBytes()), next);
              return exchange.holding(
                  RequestLimits.NODE_CALL_BYTES + body.length(),
                  () -> stdin.write(exchange.app(), write));
            })
        .compose(exchange::json);
  }
}
