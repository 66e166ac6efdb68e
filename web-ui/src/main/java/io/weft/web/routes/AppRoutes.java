package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.protocol.AppSelection;
import io.weft.protocol.Codec;
import io.weft.protocol.document.ItemFile;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.AppRequest;
import io.weft.rm.service.ResourceManagerService;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Submits, shows and changes apps. */
public final class AppRoutes {
  private static final int DEFAULT_PAGE = 1000;
  private static final int MAX_PAGE = 10_000;
  private static final int MAX_KEY_LENGTH = 200;
  private static final long MAX_UPLOAD_BYTES = 1L << 50;

  private static final long READER_RENEWAL_MILLIS = 3000;

  private final ResourceManagerService service;
  private final ListingQueue listings;

  public AppRoutes(ResourceManagerService service, ListingQueue listings) {
    this.service = service;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    long nowMillis = System.currentTimeMillis();
    AppSelection selection =
        new AppSelection(
            exchange.request().getParam("user"),
            exchange.request().getParam("name"),
            exchange.request().params().getAll("state"),
            exchange.duration("since", Duration.ofMillis(nowMillis)));
    Predicate<AppHandle> wanted =
        app ->
            selection.matches(
                app.user(), app.name(), app.state(), nowMillis - app.submittedAtMillis());
    return listings.json(
        exchange, cluster -> cluster.apps().filter(wanted).map(AppHandle::summary).toList());
  }

  public Future<?> submit(Exchange exchange) {
    String key = idempotencyKey(exchange);
    return specOf(exchange)
        .compose(
            spec ->
                spec.schedule() == null
                    ? submitApp(exchange, spec, key)
                    : submitSchedule(exchange, spec));
  }

  private Future<Void> submitSchedule(Exchange exchange, AppSpec spec) {
    return service
        .schedules()
        .submit(exchange.token().orElseThrow(), spec)
        .compose(
            change -> {
              ScheduleRoutes.note(
                  exchange, change.schedule(), "set to " + change.schedule().cron());
              exchange.response().setStatusCode(201);
              return exchange.json(change);
            });
  }

  private Future<Void> submitApp(Exchange exchange, AppSpec spec, @Nullable String key) {
    return service
        .apps()
        .submit(exchange.caller(), spec, key)
        .compose(
            report -> {
              if (exchange.flag("reader")) {
                // The first task may print before its reader has connected.
                service.apps().renewReader(AppRequest.of(exchange.caller(), report.id()));
              }
              exchange
                  .response()
                  .setStatusCode(201)
                  .putHeader(HttpHeaders.LOCATION, "/api/v1/apps/" + report.id());
              return replyChanged(exchange, report);
            });
  }

  /** It has a path of its own, since an older ResourceManager would ignore a flag and submit. */
  public Future<?> dryRun(Exchange exchange) {
    long largest = exchange.number("largestUploadBytes", 0, MAX_UPLOAD_BYTES, 0);
    long total = exchange.number("uploadBytes", 0, MAX_UPLOAD_BYTES, 0);
    return specOf(exchange)
        .compose(
            spec -> service.apps().dryRun(exchange.token().orElseThrow(), spec, largest, total))
        .compose(exchange::json);
  }

  public Future<?> status(Exchange exchange) {
    String app = exchange.path("app");
    String from = exchange.request().getParam("from");
    ContainerId first = from == null ? null : containerId(from);
    int pageSize = (int) exchange.number("limit", 1, MAX_PAGE, DEFAULT_PAGE);
    return listings.json(
        exchange, cluster -> cluster.managedApp(app).status(first, pageSize), Supplier::get);
  }

  /** For as long as the client stays connected, the app's tasks wait for it to read their logs. */
  public Future<?> attachReader(Exchange exchange) {
    exchange.request().resume();
    return service
        .apps()
        .renewReader(exchange.app())
        .onSuccess(
            app -> {
              long timer =
                  exchange
                      .vertx()
                      .setPeriodic(
                          READER_RENEWAL_MILLIS,
                          due ->
                              service
                                  .apps()
                                  .renewReader(AppRequest.of(exchange.caller(), app))
                                  .onFailure(exchange::fail));
              exchange.sendBlankLine();
              exchange.keepAlive(
                  exchange::sendBlankLine, () -> exchange.vertx().cancelTimer(timer));
            });
  }

  public Future<?> spec(Exchange exchange) {
    String app = exchange.path("app");
    return listings.json(exchange, cluster -> cluster.managedApp(app).spec(), Secrets::shown);
  }

  public Future<?> outputs(Exchange exchange) {
    String app = exchange.path("app");
    return listings.json(exchange, cluster -> cluster.managedApp(app).outputs());
  }

  public Future<?> items(Exchange exchange) {
    String group = exchange.path("task");
    return listings
        .inTurn(
            exchange,
            () ->
                service
                    .blobs()
                    .itemFile(exchange.app(), group)
                    .compose(
                        file ->
                            exchange
                                .vertx()
                                .executeBlocking(
                                    () ->
                                        Codec.encode(
                                            file.isEmpty()
                                                ? List.of()
                                                : ItemFile.read(group, file.get())),
                                    false)))
        .compose(json -> exchange.reply("application/json", Buffer.buffer(json)));
  }

  public Future<?> extend(Exchange exchange) {
    String key = idempotencyKey(exchange);
    return exchange
        .document()
        .map(body -> body.section("by").require("by").as(Durations::parse))
        .compose(
            by ->
                service
                    .apps()
                    .extend(exchange.app(), by, key)
                    .onSuccess(
                        app ->
                            exchange.note(
                                "%s of %s has %s more"
                                    .formatted(app.id(), app.user(), Durations.format(by)))))
        .compose(exchange::json);
  }

  public Future<?> scale(Exchange exchange) {
    return exchange
        .document()
        .map(body -> body.section("instances", "service"))
        .compose(
            body ->
                service
                    .apps()
                    .scale(
                        exchange.app(),
                        body.text("service").orElse(null),
                        body.require("instances").integer(0, ServiceSpec.MAX_INSTANCES)))
        .compose(report -> replyChanged(exchange, report));
  }

  public Future<?> rollBack(Exchange exchange) {
    return service
        .apps()
        .rollBack(exchange.app(), idempotencyKey(exchange))
        .compose(report -> replyChanged(exchange, report));
  }

  public Future<?> promote(Exchange exchange) {
    String key = idempotencyKey(exchange);
    return exchange
        .document()
        .map(body -> body.section("version").find("version"))
        .map(version -> version.map(given -> given.integer(1, Integer.MAX_VALUE)))
        .compose(version -> service.apps().promote(exchange.app(), version.orElse(null), key))
        .compose(report -> replyChanged(exchange, report));
  }

  public Future<?> restart(Exchange exchange) {
    String key = idempotencyKey(exchange);
    return exchange
        .document()
        .map(body -> body.section("service", "pull"))
        .compose(
            body ->
                service
                    .apps()
                    .restart(
                        exchange.app(),
                        body.text("service").orElse(null),
                        body.flag("pull", false),
                        key))
        .compose(report -> replyChanged(exchange, report));
  }

  public Future<?> rerun(Exchange exchange) {
    String key = idempotencyKey(exchange);
    return exchange
        .document()
        .compose(
            body ->
                service
                    .apps()
                    .rerun(exchange.app(), body.section("failed").flag("failed", false), key))
        .compose(report -> replyChanged(exchange, report));
  }

  public Future<?> kill(Exchange exchange) {
    return service.apps().kill(exchange.app()).compose(report -> replyChanged(exchange, report));
  }

  public Future<?> why(Exchange exchange) {
    String app = exchange.path("app");
    return listings.json(exchange, cluster -> cluster.managedApp(app).why());
  }

  public Future<?> endpoints(Exchange exchange) {
    String app = exchange.path("app");
    return listings.json(exchange, cluster -> cluster.managedApp(app).endpoints());
  }

  public Future<?> delete(Exchange exchange) {
    return service
        .apps()
        .delete(exchange.app())
        .compose(
            deleted -> {
              exchange.note(deleted.held().id() + " of " + deleted.user() + " is deleted");
              return exchange.json(deleted.held());
            });
  }

  public Future<?> move(Exchange exchange) {
    return exchange
        .document()
        .map(body -> body.section("queue").require("queue").text().strip())
        .compose(queue -> service.apps().move(exchange.app(), queue))
        .compose(report -> replyChanged(exchange, report));
  }

  public Future<?> prioritize(Exchange exchange) {
    return exchange
        .document()
        .map(
            body ->
                body.section("priority")
                    .require("priority")
                    .integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
        .compose(priority -> service.apps().prioritize(exchange.app(), priority))
        .compose(report -> replyChanged(exchange, report));
  }

  private static Future<Void> replyChanged(Exchange exchange, SubmitReport change) {
    exchange.note(change.id() + " is at revision " + change.revision());
    return exchange.json(change);
  }

  private static Future<Void> replyChanged(Exchange exchange, AppReport app) {
    exchange.note(
        "%s of %s is %s in %s at priority %s"
            .formatted(app.id(), app.user(), app.state(), app.queue(), app.priority()));
    return exchange.json(app);
  }

  private Future<AppSpec> specOf(Exchange exchange) {
    List<FileRef> attached =
        exchange.request().params().getAll("file").stream().map(AppRoutes::attachment).toList();
    return exchange
        .document()
        .compose(body -> service.apps().readSpec(exchange.caller(), body, attached));
  }

  static ContainerId containerId(String text) {
    return ContainerId.parse(text)
        .orElseThrow(() -> Refusal.invalid("a container's id looks like c-1-7"));
  }

  /** A browser cannot tell whether a file is executable, so every attached file is. */
  private static FileRef attachment(String text) {
    String[] parts = text.split(":", 2);
    try {
      return new FileRef(parts[parts.length - 1], parts[0], true);
    } catch (IllegalArgumentException e) {
      throw Refusal.invalid("'file' takes SHA256:NAME, and " + e.getMessage());
    }
  }

  static @Nullable String idempotencyKey(Exchange exchange) {
    String key = exchange.request().getHeader("Idempotency-Key");
    if (key != null && (key.isEmpty() || key.length() > MAX_KEY_LENGTH)) {
      throw Refusal.invalid("an Idempotency-Key takes 1 to " + MAX_KEY_LENGTH + " characters");
    }
    return key;
  }
}
