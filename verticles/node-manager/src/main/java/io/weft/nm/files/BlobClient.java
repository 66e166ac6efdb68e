package io.weft.nm.files;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.bus.Downloader;
import io.weft.cluster.host.Network;
import io.weft.nm.launch.LaunchFailure;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.sdk.internal.FileUpload;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Downloads blobs from the active ResourceManager, and uploads blobs to it. Use it on the node's
 * context.
 */
public final class BlobClient {
  /** With the backoff, a download outlasts half an hour without an active ResourceManager. */
  private static final int MAX_TRIES = 3600;

  private static final long BACKOFF_MILLIS = 500;

  /** A new ResourceManager may not have copied an upload yet. */
  private static final int MAX_REFUSED_TRIES = 120;

  private static final Set<Refusal.Kind> LOGS_REJECTED =
      Set.of(Refusal.Kind.TOO_LARGE, Refusal.Kind.NOT_FOUND);

  private final ControlBus bus;
  private final Downloader downloader;
  private final HttpClient http;
  private String url = "";

  public BlobClient(ControlBus bus) {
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

  public void setUrl(String blobUrl) {
    url = blobUrl;
  }

  /**
   * Also completes if the bundle is refused for good, since its app is forgotten or its user has no
   * room. The ResourceManager then tells those who ask for these logs.
   */
  public Future<Void> uploadLogs(AppId app, String node, Path bundle, String sha256) {
    return upload(bundle, sha256, "?logsOf=" + app + "&node=" + node, failure -> true)
        .recover(
            cause ->
                cause instanceof Refusal refusal && LOGS_REJECTED.contains(refusal.kind())
                    ? Future.succeededFuture()
                    : Future.failedFuture(cause));
  }

  /**
   * Tries until the file is stored or is refused for good. {@code shouldRetry} is called with each
   * other failure, and ends the tries by returning false.
   */
  Future<Void> upload(Path file, String sha256, String query, Predicate<Throwable> shouldRetry) {
    return retry(
        () ->
            Future.succeededFuture(url + "/" + sha256 + query)
                .compose(target -> put(file, sha256, target)),
        (cause, tries) -> isTransient(cause) && shouldRetry.test(cause));
  }

  /**
   * Whether another try of an upload may succeed. An internal failure of the ResourceManager counts
   * as transient.
   */
  private static boolean isTransient(Throwable cause) {
    return !(cause instanceof Refusal refusal)
        || refusal.kind() == Refusal.Kind.UNAVAILABLE
        || refusal.kind() == Refusal.Kind.THROTTLED
        || refusal.kind() == Refusal.Kind.FAILED;
  }

  /** A refused request never sends its body, so its connection is of no further use. */
  private Future<Void> put(Path file, String sha256, String target) {
    return http.request(
            new RequestOptions()
                .setMethod(HttpMethod.PUT)
                .setAbsoluteURI(target)
                .setIdleTimeout(10_000)
                .putHeader(HttpHeaders.AUTHORIZATION, peerAuthorization(sha256)))
        .compose(
            request ->
                FileUpload.send(bus.vertx(), file, request, sent -> {})
                    .compose(BlobClient::requireDone)
                    .onFailure(
                        cause -> request.exceptionHandler(closed -> {}).connection().close()));
  }

  /**
   * The authorization which shows that a daemon, and not a user, downloads or uploads this blob.
   */
  String peerAuthorization(String sha256) {
    return "Peer " + bus.key().signText(ClusterKey.Purpose.UPLOAD_COPY, sha256);
  }

  Future<Void> download(String name, String authorization, Path draft) {
    return downloader.download(url + "/" + name, authorization, draft);
  }

  /**
   * Repeats work that downloads, for as long as the result is wanted and the fault is transient.
   */
  <T> Future<T> retryWhileWanted(BooleanSupplier wanted, Supplier<Future<T>> work) {
    return retry(
        work,
        (cause, tries) ->
            tries < MAX_TRIES
                && wanted.getAsBoolean()
                && !(cause instanceof LaunchFailure)
                && !IoErrors.isDiskFull(cause)
                && !isLocalDiskFault(cause, tries)
                && (!(cause instanceof Refusal) || tries < MAX_REFUSED_TRIES));
  }

  /** A cached file that has vanished is worth fetching again. */
  private static boolean isLocalDiskFault(Throwable cause, int tries) {
    return cause instanceof NoSuchFileException
        ? tries > 2
        : cause instanceof FileSystemException
            || cause instanceof io.vertx.core.file.FileSystemException;
  }

  private <T> Future<T> retry(
      Supplier<Future<T>> work, BiPredicate<Throwable, Integer> shouldRetry) {
    return Future.future(result -> attempt(work, shouldRetry, 1, result));
  }

  private <T> void attempt(
      Supplier<Future<T>> work,
      BiPredicate<Throwable, Integer> shouldRetry,
      int tries,
      Promise<T> result) {
    work.get()
        .onComplete(
            result::complete,
            cause -> {
              if (shouldRetry.test(cause, tries)) {
                bus.vertx()
                    .setTimer(BACKOFF_MILLIS, due -> attempt(work, shouldRetry, tries + 1, result));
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
