package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.engine.query.Reports;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.time.Duration;

/** Lists, drains and resumes nodes. */
public final class NodeRoutes {
  private static final Duration DEFAULT_DEADLINE = Duration.ofMinutes(5);

  private final ResourceManagerVerticle manager;
  private final ListingQueue listings;

  public NodeRoutes(ResourceManagerVerticle manager, ListingQueue listings) {
    this.manager = manager;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    return listings.json(exchange, Reports::nodes);
  }

  public Future<?> drain(Exchange exchange) {
    Duration deadline = exchange.duration("deadline", DEFAULT_DEADLINE);
    return manager
        .commands()
        .drain(exchange.caller(), exchange.path("node"), deadline)
        .compose(exchange::json);
  }

  public Future<?> resume(Exchange exchange) {
    return manager
        .commands()
        .drain(exchange.caller(), exchange.path("node"), null)
        .compose(exchange::json);
  }
}
