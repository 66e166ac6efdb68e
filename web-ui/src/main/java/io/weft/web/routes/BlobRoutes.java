package io.weft.web.routes;

import io.vertx.core.Future;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.rm.blobs.IncomingBlob;
import io.weft.rm.service.BlobService;
import io.weft.web.http.Exchange;
import java.nio.file.Path;
import java.util.Map;

/** Receives and serves blobs: users' uploads, containers' outputs and bundles of logs. */
public final class BlobRoutes {
  private final BlobService blobs;

  public BlobRoutes(BlobService blobs) {
    this.blobs = blobs;
  }

  /** Says whether an upload is needed. It never returns the content. */
  public Future<?> check(Exchange exchange) {
    return blobs
        .reuse(exchange.caller(), exchange.path("sha256"))
        .compose(kept -> confirm(exchange));
  }

  public Future<?> upload(Exchange exchange) {
    return blobs.upload(exchange.caller(), incoming(exchange)).compose(stored -> confirm(exchange));
  }

  /** Takes a container's outputs, or a bundle of an app's logs, from its node. */
  public Future<?> storeFromNode(Exchange exchange) {
    String signature = exchange.credentials("Peer");
    HttpServerRequest request = exchange.request();
    return AppId.parse(request.getParam("logsOf", ""))
        .map(app -> blobs.storeLogs(signature, app, request.getParam("node"), incoming(exchange)))
        .orElseGet(
            () ->
                blobs.storeOutput(
                    signature,
                    AppRoutes.containerId(request.getParam("outputOf", "")),
                    incoming(exchange)))
        .compose(stored -> confirm(exchange));
  }

  public Future<?> listInputs(Exchange exchange) {
    return blobs.inputs(exchange.credentials("Grant")).compose(exchange::json);
  }

  public Future<?> output(Exchange exchange) {
    exchange.request().resume();
    return send(exchange, blobs.outputFile(exchange.app(), exchange.path("sha256")));
  }

  /**
   * A node shows a container's ticket for that container's uploads, and its own signature for the
   * inputs that it was told of.
   */
  public Future<?> download(Exchange exchange) {
    String sha256 = exchange.path("sha256");
    boolean signed =
        String.valueOf(exchange.request().getHeader(HttpHeaders.AUTHORIZATION)).startsWith("Peer ");
    return send(
        exchange,
        signed
            ? blobs.fileForNode(exchange.credentials("Peer"), sha256)
            : blobs.fileForContainer(exchange.credentials("Grant"), sha256));
  }

  /** Serves a blob to another ResourceManager. */
  public Future<?> copy(Exchange exchange) {
    return send(
        exchange, blobs.fileForMember(exchange.credentials("Peer"), exchange.path("sha256")));
  }

  private static IncomingBlob incoming(Exchange exchange) {
    String length = exchange.request().getHeader(HttpHeaders.CONTENT_LENGTH);
    if (length == null || exchange.request().headers().contains(HttpHeaders.TRANSFER_ENCODING)) {
      throw Refusal.invalid("an upload needs a Content-Length");
    }
    return new IncomingBlob(
        exchange.path("sha256"), Long.parseLong(length), draft -> receive(exchange, draft));
  }

  /** A pipe does not notice a client that has already left, and would keep the disk reserved. */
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

  private static Future<Void> send(Exchange exchange, Future<Path> file) {
    return file.compose(path -> exchange.response().sendFile(path.toString()));
  }

  private static Future<Void> confirm(Exchange exchange) {
    return exchange.json(Map.of("sha256", exchange.path("sha256")));
  }
}
