package io.weft.web.routes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import io.weft.protocol.document.Documents;
import io.weft.protocol.report.FilesReport;
import io.weft.rm.Gateway;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Passes YARN's REST API on to the gateway. */
public final class GatewayRoutes {
  private final Supplier<Gateway> gateway;
  private final ListingQueue listings;

  public GatewayRoutes(Supplier<Gateway> gateway, ListingQueue listings) {
    this.gateway = gateway;
    this.listings = listings;
  }

  public Future<?> serve(Exchange exchange) {
    Gateway addOn = gateway.get();
    MultiMap query = exchange.request().params();
    Map<String, List<String>> parameters =
        query.names().stream().collect(toMap(name -> name, query::getAll));
    return exchange
        .body(Documents.MAX_BYTES)
        .compose(
            body ->
                listings.inTurn(
                    exchange,
                    () ->
                        addOn.serve(
                            new Gateway.Request(
                                exchange.token().orElseThrow(),
                                exchange.request().method().name(),
                                exchange.normalizedPath(),
                                parameters,
                                body.toString(UTF_8)))))
        .compose(
            reply -> {
              exchange.response().setStatusCode(reply.status());
              Optional.ofNullable(reply.location())
                  .ifPresent(
                      path ->
                          exchange
                              .response()
                              .putHeader(
                                  HttpHeaders.LOCATION,
                                  exchange.request().scheme()
                                      + "://"
                                      + exchange.request().getHeader(HttpHeaders.HOST)
                                      + path));
              return reply.body() == null ? exchange.response().end() : exchange.json(reply.body());
            });
  }

  public Future<?> clientFiles(Exchange exchange) {
    return gateway
        .get()
        .clientFiles(exchange.token().orElseThrow())
        .compose(files -> exchange.json(new FilesReport(files)));
  }
}
