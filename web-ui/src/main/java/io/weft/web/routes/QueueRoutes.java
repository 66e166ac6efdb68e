package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.engine.query.Reports;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.QueueText;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;

/** Lists the queues, and changes them. */
public final class QueueRoutes {
  /** A queue file and a yarn-site.xml, each of which has its own limit. */
  private static final int MAX_BODY_BYTES = 5 * Documents.MAX_BYTES;

  private final ResourceManagerVerticle manager;
  private final ListingQueue listings;

  public QueueRoutes(ResourceManagerVerticle manager, ListingQueue listings) {
    this.manager = manager;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    return listings.json(exchange, Reports::queues);
  }

  public Future<?> apply(Exchange exchange) {
    exchange.requireAdministrator("change the queues");
    return exchange
        .body(MAX_BODY_BYTES)
        .compose(
            body ->
                exchange
                    .vertx()
                    .executeBlocking(() -> QueueText.ofRequest(body.getBytes()).parse(), false))
        .compose(config -> manager.commands().applyQueues(exchange.caller(), config))
        .compose(exchange::json);
  }
}
