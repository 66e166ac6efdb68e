package io.weft.web;

import io.vertx.core.Future;
import io.weft.engine.Reports;
import io.weft.rm.ResourceManagerVerticle;
import java.time.Duration;

/** Lists, drains and resumes nodes. */
final class NodeRoutes {
  private static final Duration DEFAULT_DEADLINE = Duration.ofMinutes(5);

  private final ResourceManagerVerticle manager;

  NodeRoutes(ResourceManagerVerticle manager) {
    this.manager = manager;
  }

  Future<?> list(Exchange exchange) {
    return manager.read(Reports::nodes).compose(exchange::json);
  }

  Future<?> drain(Exchange exchange) {
    Duration deadline = exchange.duration("deadline", DEFAULT_DEADLINE);
    return manager
        .drain(exchange.caller(), exchange.path("node"), deadline)
        .compose(exchange::json);
  }

  Future<?> resume(Exchange exchange) {
    return manager.drain(exchange.caller(), exchange.path("node"), null).compose(exchange::json);
  }
}
