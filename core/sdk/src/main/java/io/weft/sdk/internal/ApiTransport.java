package io.weft.sdk.internal;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import java.net.ConnectException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;

/**
 * Carries calls to whichever ResourceManager answers, and turns every failure into a {@link
 * Refusal}.
 */
final class ApiTransport {
  private static final long CONNECT_TIMEOUT_MILLIS = 3000;
  private static final int SILENCE_SECONDS = 10;

  /** How a call is treated when its reply is slow or lost. */
  enum Kind {
    /** Quick, and safe to repeat. */
    PLAIN,
    /** Safe to repeat. It sets its own limit on silence. */
    SLOW,
    /** Slow too, and it may have had an effect that a repeat would have again. */
    ONCE
  }

  private final Context context;
  private final HttpClient impatient;
  private final HttpClient patient;
  private final List<URI> urls;
  private final String token;
  private int preferredUrl;
  private volatile boolean everConnected;

  /**
   * A token that names an authority is sent only over TLS, and only to a daemon of that cluster.
   */
  ApiTransport(Vertx vertx, List<URI> urls, String token) {
    String authority = TokenClaims.of(token).authority();
    HttpClientOptions options = new HttpClientOptions().setKeepAliveTimeout(SILENCE_SECONDS / 2);
    if (authority != null) {
      options
          .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authority)))
          .setVerifyHost(false);
    }
    this.context = vertx.getOrCreateContext();
    this.patient = vertx.createHttpClient(options);
    // On the connection, since a request's own timeout ends with the reply's head.
    this.impatient =
        vertx.createHttpClient(
            new HttpClientOptions(options).setIdleTimeout(SILENCE_SECONDS),
            new PoolOptions().setHttp1MaxSize(32));
    this.urls =
        urls.stream()
            .map(
                url ->
                    authority == null
                        ? url
                        : URI.create(url.toString().replaceFirst("^http:", "https:")))
            .toList();
    this.token = token;
  }

  boolean hasEverConnected() {
    return everConnected;
  }

  /** Runs on the client's context, so that no part of a reply arrives before its handler is set. */
  <T> Future<T> exchange(
      Kind kind,
      HttpMethod method,
      String path,
      Function<HttpClientRequest, Future<HttpClientResponse>> send,
      Function<HttpClientResponse, Future<T>> read) {
    Promise<T> result = Promise.promise();
    context.runOnContext(
        now ->
            connect(kind == Kind.PLAIN ? impatient : patient, method, path, urls.size())
                .compose(
                    request ->
                        send.apply(request)
                            .compose(response -> readOrRefuse(response, read))
                            .recover(cause -> Future.failedFuture(lost(kind, cause))))
                .onComplete(result));
    return result.future();
  }

  private Future<HttpClientRequest> connect(
      HttpClient http, HttpMethod method, String path, int urlsLeft) {
    int index = preferredUrl;
    RequestOptions options =
        new RequestOptions()
            .setMethod(method)
            .setAbsoluteURI(urls.get(index) + "/api/v1" + path)
            .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
            .putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + token);
    return http.request(options)
        .onSuccess(connected -> everConnected = true)
        .recover(
            cause -> {
              preferredUrl = (index + 1) % urls.size();
              return urlsLeft > 1
                  ? connect(http, method, path, urlsLeft - 1)
                  : Future.failedFuture(unreachable(cause));
            });
  }

  private Refusal unreachable(Throwable cause) {
    if (cause instanceof SSLException && !String.valueOf(cause.getCause()).contains("Timeout")) {
      return new Refusal(
          Refusal.Kind.UNAUTHENTICATED,
          "cannot trust "
              + urlList()
              + ": it has no TLS, or the token is not from that cluster; get one with 'weft token create'");
    }
    String reason =
        cause instanceof ConnectException ? "nothing listens there" : IoErrors.describe(cause);
    return Refusal.unavailable(
        "cannot reach the cluster at "
            + urlList()
            + ": "
            + reason
            + "; start it, or correct WEFT_URL or client.yaml");
  }

  private <T> Future<T> readOrRefuse(
      HttpClientResponse response, Function<HttpClientResponse, Future<T>> read) {
    if (response.statusCode() / 100 == 2) {
      return read.apply(response);
    }
    return response
        .body()
        .compose(body -> Future.failedFuture(refusal(response.statusCode(), body)));
  }

  private Refusal refusal(int status, Buffer body) {
    try {
      return Codec.decode(body.getBytes(), Problem.class).toRefusal();
    } catch (IllegalArgumentException notOurs) {
      String message =
          urlList()
              + " answered with HTTP "
              + status
              + ", and not as Weft does; check WEFT_URL or client.yaml";
      return status >= 502 && status <= 504
          ? Refusal.unavailable(message)
          : Refusal.failed(message);
    }
  }

  private Refusal lost(Kind kind, Throwable cause) {
    if (cause instanceof Refusal refusal) {
      return refusal;
    }
    String reason =
        cause instanceof TimeoutException || cause instanceof HttpClosedException
            ? "it does not answer"
            : IoErrors.describe(cause);
    String message = "lost the cluster at " + urlList() + ": " + reason;
    return kind == Kind.ONCE
        ? Refusal.failed(message + "; the message may have been delivered")
        : Refusal.unavailable(message);
  }

  private String urlList() {
    return urls.stream().map(URI::toString).collect(Collectors.joining(", "));
  }
}
