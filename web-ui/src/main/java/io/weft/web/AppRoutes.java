package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.document.SpecFormat;
import io.weft.rm.ResourceManagerVerticle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Submits, shows and steers apps. */
final class AppRoutes {
  private static final int DEFAULT_PAGE = 1000;
  private static final int MAX_PAGE = 10_000;
  private static final int MAX_KEY_LENGTH = 200;

  private final ResourceManagerVerticle manager;

  AppRoutes(ResourceManagerVerticle manager) {
    this.manager = manager;
  }

  Future<?> submit(Exchange exchange) {
    String key = idempotencyKey(exchange);
    List<FileRef> attached =
        exchange.request().params().getAll("file").stream().map(AppRoutes::attachment).toList();
    return exchange
        .document()
        .compose(
            body -> manager.submit(exchange.caller(), SpecFormat.readUploaded(body, attached), key))
        .compose(
            report -> {
              exchange
                  .response()
                  .setStatusCode(201)
                  .putHeader(HttpHeaders.LOCATION, "/api/v1/apps/" + report.id());
              return exchange.json(report);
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
        .map(Secrets::shown)
        .compose(exchange::json);
  }

  Future<?> scale(Exchange exchange) {
    return exchange
        .document()
        .map(body -> body.section("instances", "service"))
        .compose(
            body ->
                manager.scale(
                    exchange.caller(),
                    exchange.path("app"),
                    body.text("service").orElse(null),
                    body.require("instances").integer(0, ServiceSpec.MAX_INSTANCES)))
        .compose(exchange::json);
  }

  Future<?> rollBack(Exchange exchange) {
    return manager
        .rollBack(exchange.caller(), exchange.path("app"), idempotencyKey(exchange))
        .compose(exchange::json);
  }

  Future<?> rerun(Exchange exchange) {
    String key = idempotencyKey(exchange);
    return exchange
        .document()
        .compose(
            body ->
                manager.rerun(
                    exchange.caller(),
                    exchange.path("app"),
                    body.section("failed").flag("failed", false),
                    key))
        .compose(exchange::json);
  }

  Future<?> kill(Exchange exchange) {
    return manager.kill(exchange.caller(), exchange.path("app")).compose(exchange::json);
  }

  Future<?> why(Exchange exchange) {
    return manager.why(exchange.caller(), exchange.path("app")).compose(exchange::json);
  }

  Future<?> move(Exchange exchange) {
    return exchange
        .document()
        .map(body -> body.section("queue").require("queue").text().strip())
        .compose(queue -> manager.move(exchange.caller(), exchange.path("app"), queue))
        .compose(exchange::json);
  }

  Future<?> prioritize(Exchange exchange) {
    return exchange
        .document()
        .map(
            body ->
                body.section("priority")
                    .require("priority")
                    .integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
        .compose(priority -> manager.prioritize(exchange.caller(), exchange.path("app"), priority))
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
