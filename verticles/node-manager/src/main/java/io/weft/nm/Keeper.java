package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.TaskFiles;
import io.weft.cluster.ControlBus;
import io.weft.cluster.Network;
import io.weft.nm.process.NodeFolder;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import io.weft.protocol.Problem;
import io.weft.protocol.Zips;
import io.weft.protocol.document.IoErrors;
import io.weft.sdk.internal.FileUpload;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Uploads what a task leaves before its exit is reported, so that a success is never known without
 * its outputs.
 */
final class Keeper {
  /** With the pause, this outlasts half an hour without an active ResourceManager. */
  private static final int MAX_TRIES = 3600;

  private static final long PAUSE_MILLIS = 500;

  private final ControlBus bus;
  private final WorkerExecutor workers;
  private final HttpClient http;
  private final NodeFolder folder;
  private String blobUrl = "";

  Keeper(ControlBus bus, NodeFolder folder) {
    this.bus = bus;
    this.folder = folder;
    this.workers = bus.vertx().createSharedWorkerExecutor("weft-outputs", 2, 10, TimeUnit.MINUTES);
    this.http =
        bus.vertx()
            .createHttpClient(
                bus.tls()
                    .secure(new HttpClientOptions())
                    .setConnectTimeout(Network.CONNECT_TIMEOUT_MILLIS)
                    .setKeepAliveTimeout(5));
  }

  void uploadTo(String url) {
    blobUrl = url;
  }

  /** Returns the exit to report. It never fails. */
  Future<Exit> keep(ContainerId id, TaskFiles files, Exit exit) {
    List<String> paths =
        exit.succeeded() ? files.outputs() : Stream.ofNullable(files.checkpoint()).toList();
    if (paths.isEmpty()) {
      return Future.succeededFuture(exit);
    }
    Path zip = folder.saved(id);
    return workers
        .executeBlocking(
            () -> {
              Zips.pack(folder.workDir(id), paths, zip);
              return Digests.sha256(zip);
            },
            false)
        .compose(
            sha256 ->
                upload(zip, sha256, 1)
                    .map(new Exit(exit.cause(), exit.code(), exit.message(), exit.usage(), sha256)))
        .otherwise(cause -> without(id, exit, cause));
  }

  private Exit without(ContainerId id, Exit exit, Throwable cause) {
    String problem =
        cause instanceof NoSuchFileException missing
            ? "left no " + folder.workDir(id).relativize(Path.of(missing.getFile()))
            : "what it left cannot be kept: " + IoErrors.describe(cause);
    if (exit.succeeded()) {
      return new Exit(ExitCause.EXITED, 1, "exited with code 0, but " + problem, exit.usage());
    }
    return cause instanceof NoSuchFileException
        ? exit
        : new Exit(exit.cause(), exit.code(), exit.message() + ", and " + problem, exit.usage());
  }

  private Future<Void> upload(Path zip, String sha256, int attempt) {
    RequestOptions options =
        new RequestOptions()
            .setMethod(HttpMethod.PUT)
            .setIdleTimeout(10_000)
            .putHeader(HttpHeaders.AUTHORIZATION, FileCache.proof(bus.key(), sha256));
    return Future.succeededFuture(blobUrl + "/" + sha256)
        .compose(url -> http.request(options.setAbsoluteURI(url)))
        .compose(
            request ->
                FileUpload.send(bus.vertx(), zip, request, sent -> {})
                    .compose(
                        response ->
                            response
                                .body()
                                .<Void>compose(
                                    body ->
                                        response.statusCode() == 200
                                            ? Future.succeededFuture()
                                            : Future.failedFuture(
                                                Codec.decode(body.getBytes(), Problem.class)
                                                    .toRefusal()))))
        .recover(
            cause ->
                attempt < MAX_TRIES
                        && !(cause instanceof Refusal refusal
                            && refusal.kind() != Refusal.Kind.UNAVAILABLE)
                    ? bus.vertx()
                        .timer(PAUSE_MILLIS)
                        .compose(due -> upload(zip, sha256, attempt + 1))
                    : Future.failedFuture(cause));
  }
}
