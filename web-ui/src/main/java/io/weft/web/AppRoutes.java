package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.SubmitReport;
import io.weft.rm.ResourceManagerVerticle;

/** Submits, shows and kills apps. */
final class AppRoutes {
  private static final int DEFAULT_PAGE = 1000;
  private static final int MAX_PAGE = 10_000;
  private static final int MAX_KEY_LENGTH = 200;

  private final ResourceManagerVerticle manager;

  AppRoutes(ResourceManagerVerticle manager) {
    this.manager = manager;
  }

  Future<?> submit(Exchange exchange) {
    String key = exchange.request().getHeader("Idempotency-Key");
    if (key != null && (key.isEmpty() || key.length() > MAX_KEY_LENGTH)) {
      throw Refusal.invalid("an Idempotency-Key takes 1 to " + MAX_KEY_LENGTH + " characters");
    }
    return exchange
        .document()
        .compose(
            body ->
                manager.submit(
                    exchange.caller(), SpecFormat.read(body, "app", AppRoutes::refusePath), key))
        .compose(
            id -> {
              exchange
                  .response()
                  .setStatusCode(201)
                  .putHeader(HttpHeaders.LOCATION, "/api/v1/apps/" + id);
              return exchange.json(new SubmitReport(id));
            });
  }

  Future<?> status(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    String from = exchange.request().getParam("from");
    ContainerId first = from == null ? null : containerId(from);
    int pageSize = (int) exchange.number("limit", 1, MAX_PAGE, DEFAULT_PAGE);
    return manager
        .read(reports -> reports.app(caller, app, first, pageSize))
        .compose(exchange::json);
  }

  Future<?> spec(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    return manager
        .read(reports -> reports.spec(caller, app))
        .map(SpecFormat::write)
        .compose(exchange::json);
  }

  Future<?> kill(Exchange exchange) {
    return manager.kill(exchange.caller(), exchange.path("app")).compose(exchange::json);
  }

  static ContainerId containerId(String text) {
    return ContainerId.parse(text)
        .orElseThrow(() -> Refusal.invalid("a container's id looks like c-1-7"));
  }

  private static FileRef refusePath(String path) {
    throw new IllegalArgumentException(
        "upload the file to /api/v1/blobs, and name it as {name, sha256}");
  }
}
