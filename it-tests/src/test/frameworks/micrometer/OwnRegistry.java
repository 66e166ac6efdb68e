import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Serves a registry of its own, with no help from Vert.x. */
public final class OwnRegistry extends VerticleBase {
  @Override
  public Future<?> start() {
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    registry.counter("starts").increment();
    registry.counter("weft.forged").increment();
    return vertx
        .createHttpServer()
        .requestHandler(
            request ->
                request.response().putHeader("Content-Type", "text/plain").end(registry.scrape()))
        .listen(Integer.parseInt(System.getenv("WEFT_PORT_METRICS")), System.getenv("WEFT_HOST"));
  }
}
