package io.weft.nm.files;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.weft.api.Refusal;
import io.weft.cluster.ControlBus;
import io.weft.cluster.Downloader;
import io.weft.cluster.Network;
import io.weft.nm.process.LaunchFailure;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.sdk.internal.FileUpload;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The active ResourceManager's store, as a node reaches it. Use it on the node's context. */
public final class Blobs {
  /** With the pause, this outlasts half an hour without an active ResourceManager. */
  private static final int MAX_TRIES = 3600;

  private static final long PAUSE_MILLIS = 500;

  /** A new ResourceManager may not have copied an upload yet. */
  private static final int MAX_REFUSED_TRIES = 120;

  private final ControlBus bus;
  private final Downloader downloader;
  private final HttpClient http;
  private String url = "";

  public Blobs(ControlBus bus) {
    this.bus = bus;
    this.downloader = new Downloader(bus.vertx(), bus.tls());
    this.http =
        bus.vertx()
            .createHttpClient(
                bus.tls()
                    .secure(new HttpClientOptions())
                    .setConnectTimeout(Network.CONNECT_TIMEOUT_MILLIS)
                    .setKeepAliveTimeout(5));
  }

  public void moveTo(String blobUrl) {
    url = blobUrl;
  }

  /** {@code query} is empty, or says what the ResourceManager should do with it. */
  public Future<Void> upload(Path file, String sha256, String query) {
    RequestOptions options =
        new RequestOptions()
            .setMethod(HttpMethod.PUT)
            .setIdleTimeout(10_000)
            .putHeader(HttpHeaders.AUTHORIZATION, proof(sha256));
    return persistently(
        () ->
            Future.succeededFuture(url + "/" + sha256 + query)
                .compose(target -> http.request(options.setAbsoluteURI(target)))
                .compose(
                    request ->
                        FileUpload.send(bus.vertx(), file, request, sent -> {})
                            .compose(Blobs::requireDone)),
        (cause, tries) ->
            !(cause instanceof Refusal refusal) || refusal.kind() == Refusal.Kind.UNAVAILABLE);
  }

  /** Shows that a daemon asks for an upload, or brings one. */
  String proof(String sha256) {
    return "Peer " + bus.key().signText(ClusterKey.Purpose.UPLOAD_COPY, sha256);
  }

  Future<Void> download(String name, String authorization, Path draft) {
    return downloader.download(url + "/" + name, authorization, draft);
  }

  /** Repeats work that downloads, for as long as it is wanted and the fault may pass. */
  <T> Future<T> whileWanted(BooleanSupplier wanted, Supplier<Future<T>> work) {
    return persistently(
        work,
        (cause, tries) ->
            wanted.getAsBoolean()
                && !(cause instanceof LaunchFailure)
                && !IoErrors.isDiskFull(cause)
                && !isOfThisDisk(cause, tries)
                && (!(cause instanceof Refusal) || tries < MAX_REFUSED_TRIES));
  }

  /** A cached file that has vanished is worth fetching again. */
  private static boolean isOfThisDisk(Throwable cause, int tries) {
    return cause instanceof NoSuchFileException
        ? tries > 2
        : cause instanceof FileSystemException
            || cause instanceof io.vertx.core.file.FileSystemException;
  }

  private <T> Future<T> persistently(
      Supplier<Future<T>> work, BiPredicate<Throwable, Integer> goesOn) {
    return Future.future(result -> attempt(work, goesOn, 1, result));
  }

  private <T> void attempt(
      Supplier<Future<T>> work,
      BiPredicate<Throwable, Integer> goesOn,
      int tries,
      Promise<T> result) {
    work.get()
        .onComplete(
            result::complete,
            cause -> {
              if (tries < MAX_TRIES && goesOn.test(cause, tries)) {
                bus.vertx().setTimer(PAUSE_MILLIS, due -> attempt(work, goesOn, tries + 1, result));
              } else {
                result.fail(cause);
              }
            });
  }

  private static Future<Void> requireDone(HttpClientResponse response) {
    return response
        .body()
        .compose(
            body ->
                response.statusCode() == 200
                    ? Future.succeededFuture()
                    : Future.failedFuture(
                        Codec.decode(body.getBytes(), Problem.class).toRefusal()));
  }
}
