package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.controller.EngineCall;
import io.weft.protocol.Caller;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.document.SpecFormat;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Submits, shows and steers apps. */
public final class AppRoutes {
  private static final int DEFAULT_PAGE = 1000;
  private static final int MAX_PAGE = 10_000;
  private static final int MAX_KEY_LENGTH = 200;

  private static final long READER_RENEWAL_MILLIS = 3000;

  private final ResourceManagerVerticle manager;
  private final ListingQueue listings;

  public AppRoutes(ResourceManagerVerticle manager, ListingQueue listings) {
    this.manager = manager;
    this.listings = listings;
  }

  public Future<?> submit(Exchange exchange) {
    String key = idempotencyKey(exchange);
    List<FileRef> attached =
        exchange.request().params().getAll("file").stream().map(AppRoutes::attachment).toList();
    return exchange
        .document()
        .compose(
            body ->
                manager
                    .commands()
                    .submit(exchange.caller(), SpecFormat.readUploaded(body, attached), key))
        .compose(
            report -> {
              if (exchange.flag("reader")) {
                // The first task may print before its reader has connected.
                manager.commands().renewReader(exchange.caller(), report.id().toString());
              }
              exchange
                  .response()
                  .setStatusCode(201)
                  .putHeader(HttpHeaders.LOCATION, "/api/v1/apps/" + report.id());
              return exchange.json(report);
            });
  }

  public Future<?> status(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    String from = exchange.request().getParam("from");
    ContainerId first = from == null ? null : containerId(from);
    int pageSize = (int) exchange.number("limit", 1, MAX_PAGE, DEFAULT_PAGE);
    return listings.json(
        exchange,
        EngineCall.reading(reports -> reports.status(caller, app, first, pageSize)),
        Supplier::get);
  }

  /** For as long as the client stays connected, the app's tasks wait for it to read their logs. */
  public Future<?> attachReader(Exchange exchange) {
    exchange.request().resume();
    return manager
        .commands()
        .renewReader(exchange.caller(), exchange.path("app"))
        .onSuccess(
            app -> {
              long timer =
                  exchange
                      .vertx()
                      .setPeriodic(
                          READER_RENEWAL_MILLIS,
                          due ->
                              manager
                                  .commands()
                                  .renewReader(exchange.caller(), app.toString())
                                  .onFailure(exchange::fail));
              exchange.sendBlankLine();
              exchange.keepAlive(
                  exchange::sendBlankLine, () -> exchange.vertx().cancelTimer(timer));
            });
  }

  public Future<?> spec(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    return listings.json(
        exchange, EngineCall.reading(reports -> reports.spec(caller, app)), Secrets::shown);
  }

  public Future<?> outputs(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    return listings.json(exchange, reports -> reports.outputs(caller, app));
  }

  public Future<?> scale(Exchange exchange) {
    return exchange
        .document()
        .map(body -> body.section("instances", "service"))
        .compose(
            body ->
                manager
                    .commands()
                    .scale(
                        exchange.caller(),
                        exchange.path("app"),
                        body.text("service").orElse(null),
                        body.require("instances").integer(0, ServiceSpec.MAX_INSTANCES)))
        .compose(exchange::json);
  }

  public Future<?> rollBack(Exchange exchange) {
    return manager
        .commands()
        .rollBack(exchange.caller(), exchange.path("app"), idempotencyKey(exchange))
        .compose(exchange::json);
  }

  public Future<?> rerun(Exchange exchange) {
    String key = idempotencyKey(exchange);
    return exchange
        .document()
        .compose(
            body ->
                manager
                    .commands()
                    .rerun(
                        exchange.caller(),
                        exchange.path("app"),
                        body.section("failed").flag("failed", false),
                        key))
        .compose(exchange::json);
  }

  public Future<?> kill(Exchange exchange) {
    return manager.commands().kill(exchange.caller(), exchange.path("app")).compose(exchange::json);
  }

  public Future<?> why(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    return listings.json(
        exchange, (engine, now) -> engine.why(caller, app, now), reasons -> reasons);
  }

  public Future<?> delete(Exchange exchange) {
    return manager
        .intake()
        .delete(exchange.caller(), exchange.path("app"))
        .compose(
            deleted -> {
              exchange.note(deleted.app().id() + " of " + deleted.user() + " is deleted");
              return exchange.json(deleted.app());
            });
  }

  public Future<?> move(Exchange exchange) {
    return exchange
        .document()
        .map(body -> body.section("queue").require("queue").text().strip())
        .compose(queue -> manager.commands().move(exchange.caller(), exchange.path("app"), queue))
        .compose(exchange::json);
  }

  public Future<?> prioritize(Exchange exchange) {
    return exchange
        .document()
        .map(
            body ->
                body.section("priority")
                    .require("priority")
                    .integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
        .compose(
            priority ->
                manager.commands().prioritize(exchange.caller(), exchange.path("app"), priority))
        .compose(exchange::json);
  }

  static ContainerId containerId(String text) {
    return ContainerId.parse(text)
        .orElseThrow(() -> Refusal.invalid("a container's id looks like c-1-7"));
  }

  /** A browser cannot tell whether a file may be run, so all may. */
  private static FileRef attachment(String text) {
    String[] parts = text.split(":", 2);
    try {
      return new FileRef(parts[parts.length - 1], parts[0], true);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid("'file' takes SHA256:NAME, and " + e.getMessage());
    }
  }

  private static @Nullable String idempotencyKey(Exchange exchange) {
    String key = exchange.request().getHeader("Idempotency-Key");
    if (key != null && (key.isEmpty() || key.length() > MAX_KEY_LENGTH)) {
      throw Refusal.invalid("an Idempotency-Key takes 1 to " + MAX_KEY_LENGTH + " characters");
    }
    return key;
  }
}
