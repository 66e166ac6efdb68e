package io.weft.web;

import io.vertx.core.Future;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.SignedGrant;
import io.weft.rm.BlobStore;
import io.weft.rm.ResourceManagerVerticle;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Takes users' uploads, and serves them to the nodes whose containers need them. */
final class BlobRoutes {
  private final ResourceManagerVerticle manager;
  private final BlobStore store;
  private final ClusterKey key;
  private final long maxUploadBytes;

  BlobRoutes(ResourceManagerVerticle manager, ClusterKey key, long maxUploadBytes) {
    this.manager = manager;
    this.store = manager.blobs();
    this.key = key;
    this.maxUploadBytes = maxUploadBytes;
  }

  /** Says whether an upload is needed. It never returns the content. */
  Future<?> check(Exchange exchange) {
    String sha256 = exchange.path("sha256");
    store.path(sha256);
    Caller caller = exchange.caller();
    return manager
        .onTenancy((tenancy, now) -> tenancy.renew(caller, sha256, now))
        .compose(own -> store.retain(sha256))
        .compose(present -> exchange.json(Map.of("sha256", sha256)));
  }

  Future<?> upload(Exchange exchange) {
    String sha256 = exchange.path("sha256");
    Caller caller = exchange.caller();
    long bytes = announcedBytes(exchange);
    return manager
        .onTenancy(
            (tenancy, now) -> tenancy.requireRoom(caller, Math.min(bytes, maxUploadBytes), now))
        .compose(room -> receive(exchange, maxUploadBytes))
        .compose(
            safe ->
                manager.onTenancy((tenancy, now) -> tenancy.uploaded(caller, sha256, bytes, now)))
        .compose(own -> exchange.json(Map.of("sha256", sha256)));
  }

  /**
   * Takes a task's outputs from its node, or a bundle of an app's logs, which the node has already
   * capped.
   */
  Future<?> keep(Exchange exchange) {
    requireDaemon(exchange);
    String sha256 = exchange.path("sha256");
    Optional<AppId> logsOf =
        Optional.ofNullable(exchange.request().getParam("logsOf")).flatMap(AppId::parse);
    return receive(exchange, logsOf.isPresent() ? Long.MAX_VALUE : maxUploadBytes)
        .compose(
            safe ->
                logsOf
                    .map(
                        app ->
                            manager
                                .logs()
                                .collected(app, exchange.request().getParam("node"), sha256))
                    .orElse(Future.succeededFuture()))
        .compose(kept -> exchange.json(Map.of("sha256", sha256)));
  }

  Future<?> listInputs(Exchange exchange) {
    ContainerId container = ticketHolder(exchange);
    return manager.read(reports -> reports.inputs(container)).compose(exchange::json);
  }

  Future<?> listOutputs(Exchange exchange) {
    Caller caller = exchange.caller();
    String app = exchange.path("app");
    return manager.read(reports -> reports.outputs(caller, app)).compose(exchange::json);
  }

  Future<?> output(Exchange exchange) {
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
  Future<?> download(Exchange exchange) {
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
  Future<?> copy(Exchange exchange) {
    String sha256 = exchange.path("sha256");
    requireDaemon(exchange);
    return store
        .retain(sha256)
        .compose(here -> exchange.response().sendFile(store.path(sha256).toString()));
  }

  private long announcedBytes(Exchange exchange) {
    store.path(exchange.path("sha256"));
    String length = exchange.request().getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length == null || exchange.request().headers().contains(HttpHeaders.TRANSFER_ENCODING)) {
      throw Refusal.invalid("an upload needs a Content-Length");
    }
    return Long.parseLong(length);
  }

  /** Completes once the body is on a majority. */
  private Future<Void> receive(Exchange exchange, long maxBytes) {
    String sha256 = exchange.path("sha256");
    manager.disk().requireRoom(Math.min(announcedBytes(exchange), maxBytes));
    exchange.acceptBodyUpTo(maxBytes);
    Path draft = store.newDraft();
    return exchange
        .vertx()
        .fileSystem()
        .open(draft.toString(), new OpenOptions().setCreateNew(true))
        .compose(exchange.request()::pipeTo)
        .onFailure(cause -> exchange.vertx().fileSystem().delete(draft.toString()))
        .compose(written -> store.commit(draft, sha256))
        .compose(stored -> manager.copies().spread(sha256));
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
