package io.weft.cluster.bus;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.streams.Pipe;
import io.weft.api.Refusal;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import java.io.IOException;
import java.nio.file.Path;

/** Downloads files from a ResourceManager. */
public final class Downloader {
  private static final int IDLE_TIMEOUT_SECONDS = 10;

  /** Enough connections that a few users' large files cannot take them all. */
  private static final int CONNECTIONS = 32;

  private final Vertx vertx;
  private final HttpClient http;

  public Downloader(Vertx vertx, Tls tls) {
    this.vertx = vertx;
    // The timeout is set on the connection, since a request's own timeout ends once the headers
    // have arrived.
    this.http =
        vertx.createHttpClient(
            tls.secure(new HttpClientOptions())
                .setConnectTimeout(Network.CONNECT_TIMEOUT_MILLIS)
                .setIdleTimeout(IDLE_TIMEOUT_SECONDS)
                .setKeepAliveTimeout(IDLE_TIMEOUT_SECONDS / 2),
            new PoolOptions().setHttp1MaxSize(CONNECTIONS));
  }

  /**
   * Downloads a URL into {@code draft}. Fails with a {@link Refusal} if the server's answer shows
   * that a retry is pointless.
   */
  public Future<Void> download(String url, String authorization, Path draft) {
    return http.request(
            new RequestOptions()
                .setAbsoluteURI(url)
                .putHeader(HttpHeaders.AUTHORIZATION, authorization))
        .compose(request -> request.send().compose(response -> save(response, draft)));
  }

  private Future<Void> save(HttpClientResponse response, Path draft) {
    if (response.statusCode() != 200) {
      String problem = "the ResourceManager answered with HTTP " + response.statusCode();
      return Future.failedFuture(
          response.statusCode() >= 500 ? new IOException(problem) : Refusal.failed(problem));
    }
    Pipe<Buffer> body = response.pipe();
    return vertx
        .fileSystem()
        .open(draft.toString(), new OpenOptions().setTruncateExisting(true))
        .compose(body::to)
        .onFailure(cause -> response.request().reset());
  }
}
