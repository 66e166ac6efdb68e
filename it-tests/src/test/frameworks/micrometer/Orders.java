import io.micrometer.core.instrument.Counter;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.micrometer.backends.BackendRegistries;

/** Passes each request over the bus, and counts it in the registry that Vert.x serves. */
public final class Orders extends VerticleBase {
  @Override
  public Future<?> start() {
    Counter orders = BackendRegistries.getDefaultNow().counter("orders");
    vertx
        .eventBus()
        .consumer(
            "order",
            order -> {
              orders.increment();
              order.reply("taken");
            });
    return vertx
        .createHttpServer()
        .requestHandler(this::order)
        .listen(Integer.parseInt(System.getenv("WEFT_PORT_HTTP")), System.getenv("WEFT_HOST"));
  }

  private void order(HttpServerRequest request) {
    vertx
        .eventBus()
        .request("order", "tea")
        .onComplete(reply -> request.response().setStatusCode(reply.succeeded() ? 200 : 500).end());
  }
}
