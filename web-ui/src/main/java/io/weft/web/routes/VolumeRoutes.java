package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.rm.service.VolumeService;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;

/** Lists and deletes volumes. */
public final class VolumeRoutes {
  private final VolumeService volumes;
  private final ListingQueue listings;

  public VolumeRoutes(VolumeService volumes, ListingQueue listings) {
    this.volumes = volumes;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    return listings.inTurn(exchange, () -> volumes.list(exchange.caller())).compose(exchange::json);
  }

  public Future<?> delete(Exchange exchange) {
    return volumes
        .delete(exchange.caller(), exchange.path("volume"), exchange.flag("force"))
        .compose(exchange::json);
  }
}
