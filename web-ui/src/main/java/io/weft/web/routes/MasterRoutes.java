package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.rm.service.AppRequest;
import io.weft.rm.service.ResourceManagerService;
import io.weft.sdk.internal.Attachment;
import io.weft.sdk.internal.LinkCodec;
import io.weft.sdk.internal.MasterCallBatch;
import io.weft.web.http.Exchange;
import io.weft.web.http.LineWriter;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Serves external masters, which the SDK hosts outside the cluster. */
public final class MasterRoutes {
  private static final int MAX_UNSENT_BYTES = 32 << 20;

  private final ResourceManagerService service;

  public MasterRoutes(ResourceManagerService service) {
    this.service = service;
  }

  public Future<?> attach(Exchange exchange) {
    AppRequest app = exchange.app();
    return service
        .read(app.caller(), cluster -> configOf(cluster.managedApp(app.reference()).spec()))
        .compose(
            config -> service.masters().attach(app).map(attempt -> new Attachment(attempt, config)))
        .compose(exchange::json);
  }

  private static String configOf(AppSpec spec) {
    return Optional.ofNullable(spec.master())
        .map(master -> master.launch().verticle())
        .orElseThrow(
            () -> Refusal.invalid("'" + spec.name() + "' has no master of your own to attach"))
        .config();
  }

  public Future<?> call(Exchange exchange) {
    int attempt = attempt(exchange);
    return exchange
        .body(MasterCallBatch.MAX_BYTES)
        .map(MasterRoutes::decode)
        .compose(
            body ->
                Future.all(
                    body.calls().stream()
                        .map(
                            each ->
                                service
                                    .masters()
                                    .call(exchange.app(), attempt, each.number(), each.call()))
                        .toList()))
        .compose(taken -> exchange.json(Map.of()));
  }

  /** A master that does not keep up is dropped, and catches up when it registers again. */
  public Future<?> listen(Exchange exchange) {
    HttpServerResponse response = exchange.response().setWriteQueueMaxSize(MAX_UNSENT_BYTES);
    exchange.request().resume();
    LineWriter lines = new LineWriter(exchange);
    Consumer<Buffer> write =
        line -> {
          if (exchange.isOver() || response.writeQueueFull()) {
            exchange.abort();
          } else {
            lines.write(line.appendString("\n"));
          }
        };
    return service
        .masters()
        .listen(
            exchange.app(),
            attempt(exchange),
            event -> write.accept(Buffer.buffer(Codec.encode(event))),
            exchange::fail)
        .onSuccess(
            stop -> {
              write.accept(Buffer.buffer());
              exchange.keepAlive(() -> write.accept(Buffer.buffer()), stop);
            });
  }

  private static int attempt(Exchange exchange) {
    return (int) exchange.number("attempt", 1, Integer.MAX_VALUE, -1);
  }

  private static MasterCallBatch decode(Buffer body) {
    try {
      return LinkCodec.decode(body.getBytes(), MasterCallBatch.class);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid(
          "the body is not a master's calls, as the SDK of this version writes them");
    }
  }
}
