package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.QueueText;
import io.weft.rm.service.ClusterView;
import io.weft.rm.service.ResourceManagerService;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;

/** Lists the queues, and changes them. */
public final class QueueRoutes {
  /** A queue file and a yarn-site.xml, each of which has its own limit. */
  private static final int MAX_BODY_BYTES = 5 * Documents.MAX_BYTES;

  private final ResourceManagerService service;
  private final ListingQueue listings;

  public QueueRoutes(ResourceManagerService service, ListingQueue listings) {
    this.service = service;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    return listings.json(exchange, ClusterView::queues);
  }

  public Future<?> file(Exchange exchange) {
    return service.cluster().queueFile(exchange.caller()).compose(exchange::json);
  }

  public Future<?> apply(Exchange exchange) {
    return service
        .cluster()
        .applyQueues(exchange.caller(), () -> queueFile(exchange))
        .compose(exchange::json);
  }

  private static Future<QueueConfig> queueFile(Exchange exchange) {
    return exchange
        .body(MAX_BODY_BYTES)
        .compose(
            body ->
                exchange
                    .vertx()
                    .executeBlocking(() -> QueueText.ofRequest(body.getBytes()).parse(), false));
  }
}
