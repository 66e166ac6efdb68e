package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.SignedGrant;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.rm.blobs.BlobIntake;
import io.weft.rm.blobs.BlobStore;
import io.weft.web.http.Exchange;
import java.nio.file.Path;
import java.util.Map;

/** Takes users' uploads, and serves them to the nodes whose containers need them. */
public final class BlobRoutes {
  private final ResourceManagerVerticle manager;
  private final BlobStore store;
  private final ClusterKey key;

  public BlobRoutes(ResourceManagerVerticle manager, ClusterKey key) {
    this.manager = manager;
    this.store = manager.blobs();
    this.key = key;
  }

  /** Says whether an upload is needed. It never returns the content. */
  public Future<?> check(Exchange exchange) {
    String sha256 = exchange.path("sha256");
    store.path(sha256);
    Caller caller = exchange.caller();
    return manager
        .onTenancy((tenants, now) -> tenants.renew(caller, sha256, now))
        .compose(own -> store.require(sha256))
        .compose(present -> exchange.json(Map.of("sha256", sha256)));
  }

  public Future<?> upload(Exchange exchange) {
    return manager
        .intake()
        .upload(exchange.caller(), offer(exchange))
        .compose(stored -> exchange.json(Map.of("sha256", exchange.path("sha256"))));
  }

  /** Takes a container's outputs, or a bundle of an app's logs, from its node. */
  public Future<?> keep(Exchange exchange) {
    requireDaemon(exchange);
    HttpServerRequest request = exchange.request();
    Future<Void> kept =
        AppId.parse(request.getParam("logsOf", ""))
            .map(app -> manager.intake().logs(app, request.getParam("node"), offer(exchange)))
            .orElseGet(
                () ->
                    manager
                        .intake()
                        .output(
                            AppRoutes.containerId(request.getParam("outputOf", "")),
                            offer(exchange)));
    return kept.compose(stored -> exchange.json(Map.of("sha256", exchange.path("sha256"))));
  }

  public Future<?> listInputs(Exchange exchange) {
    ContainerId container = ticketHolder(exchange);
    return manager.read(reports -> reports.inputs(container)).compose(exchange::json);
  }

  public Future<?> output(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    String sha256 = exchange.path("sha256");
    exchange.request().resume();
    return manager
        .read(reports -> reports.hasOutput(caller, app, sha256))
        .compose(
            own ->
                own
                    ? send(exchange)
                    : Future.failedFuture(
                        Refusal.notFound("no task of this app has left such outputs")));
  }

  /**
   * A node shows a container's ticket for its files, and its own proof for the inputs that it was
   * told of.
   */
  public Future<?> download(Exchange exchange) {
    if (String.valueOf(exchange.request().getHeader(HttpHeaders.AUTHORIZATION))
        .startsWith("Peer ")) {
      requireDaemon(exchange);
      return send(exchange);
    }
    String sha256 = exchange.path("sha256");
    ContainerId container = ticketHolder(exchange);
    return manager
        .read(reports -> reports.needsBlob(container, sha256))
        .compose(
            needed -> {
              if (!needed) {
                throw new Refusal(
                    Refusal.Kind.FORBIDDEN, container + " has ended, or was not granted this file");
              }
              return send(exchange);
            });
  }

  /** For the other ResourceManagers. */
  public Future<?> copy(Exchange exchange) {
    String sha256 = exchange.path("sha256");
    requireDaemon(exchange);
    return store
        .require(sha256)
        .compose(here -> exchange.response().sendFile(store.path(sha256).toString()));
  }

  private BlobIntake.Offer offer(Exchange exchange) {
    String sha256 = exchange.path("sha256");
    store.path(sha256);
    String length = exchange.request().getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length == null || exchange.request().headers().contains(HttpHeaders.TRANSFER_ENCODING)) {
      throw Refusal.invalid("an upload needs a Content-Length");
    }
    return new BlobIntake.Offer(sha256, Long.parseLong(length), draft -> receive(exchange, draft));
  }

  /** A pipe does not notice a client that left before it was laid, and would hold the room. */
  private static Future<Void> receive(Exchange exchange, Path draft) {
    return exchange
        .vertx()
        .fileSystem()
        .open(draft.toString(), new OpenOptions().setCreateNew(true))
        .compose(
            file -> {
              if (!exchange.isConnected()) {
                return file.close()
                    .transform(
                        closed -> Future.failedFuture(Refusal.unavailable("the client has left")));
              }
              exchange.acceptBodyUpTo(Long.MAX_VALUE);
              return exchange.request().pipeTo(file);
            });
  }

  private Future<Void> send(Exchange exchange) {
    Path file = store.path(exchange.path("sha256"));
    return manager
        .copies()
        .obtain(exchange.path("sha256"))
        .compose(here -> exchange.response().sendFile(file.toString()));
  }

  private void requireDaemon(Exchange exchange) {
    if (!key.verifiesText(
        ClusterKey.Purpose.UPLOAD_COPY, exchange.path("sha256"), exchange.credentials("Peer"))) {
      throw new Refusal(
          Refusal.Kind.UNAUTHENTICATED, "only this cluster's daemons may copy uploads");
    }
  }

  private ContainerId ticketHolder(Exchange exchange) {
    return SignedGrant.redeem(exchange.credentials("Grant"), key)
        .orElseThrow(
            () ->
                new Refusal(Refusal.Kind.UNAUTHENTICATED, "this cluster did not issue the ticket"));
  }
}
