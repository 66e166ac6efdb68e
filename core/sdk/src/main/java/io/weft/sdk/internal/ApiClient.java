package io.weft.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import io.vertx.core.parsetools.RecordParser;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.LogStream;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.report.TokenReport;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A client of the HTTP API. Every failure is a {@link Refusal}, which is {@code UNAVAILABLE} if the
 * cluster could not be reached or the reply was lost. Every call is safe to repeat.
 */
public final class ApiClient {
  private static final long CONNECT_TIMEOUT_MILLIS = 3000;
  private static final int SILENCE_SECONDS = 10;
  private static final int MAX_EVENT_LINE_BYTES = 16 << 20;

  private final Vertx vertx;
  private final Context context;
  private final HttpClient http;

  /** Without the short limit on silence: {@link FileUpload} sets a longer one. */
  private final HttpClient uploads;

  private final List<URI> urls;
  private final String token;
  private int preferredUrl;
  private volatile boolean everConnected;

  /** The URLs are tried in turn until one takes a connection. */
  public ApiClient(Vertx vertx, List<URI> urls, String token) {
    this.vertx = vertx;
    this.context = vertx.getOrCreateContext();
    // On the connection, since a request's own timeout ends with the reply's head.
    HttpClientOptions impatient =
        new HttpClientOptions()
            .setIdleTimeout(SILENCE_SECONDS)
            .setKeepAliveTimeout(SILENCE_SECONDS / 2);
    this.http = vertx.createHttpClient(impatient, new PoolOptions().setHttp1MaxSize(32));
    this.uploads = vertx.createHttpClient();
    this.urls = List.copyOf(urls);
    this.token = token;
  }

  /**
   * Until a connection has been made, no request can have had an effect, and a retry is little use.
   */
  public boolean hasEverConnected() {
    return everConnected;
  }

  public Future<ClusterReport> cluster() {
    return get("/cluster", ClusterReport.class);
  }

  public Future<List<NodeReport>> nodes() {
    return get("/nodes", NodeReport[].class).map(List::of);
  }

  public Future<List<AppReport>> apps() {
    return get("/apps", AppReport[].class).map(List::of);
  }

  /** An app with one page of its containers, beginning at {@code from} or else at the first. */
  public Future<AppReport> app(String app, @Nullable ContainerId from) {
    return get(appPath(app) + (from == null ? "" : "?from=" + from), AppReport.class);
  }

  public Future<AppId> submit(AppSpec spec, String idempotencyKey) {
    Buffer body = Buffer.buffer(Codec.encode(SpecFormat.write(spec)));
    return exchange(
            HttpMethod.POST,
            "/apps",
            request -> request.putHeader("Idempotency-Key", idempotencyKey).send(body),
            HttpClientResponse::body)
        .map(reply -> decode(reply, SubmitReport.class).id());
  }

  public Future<AppReport> kill(String app) {
    return post(appPath(app) + "/kill", Map.of(), AppReport.class);
  }

  public Future<String> createToken(Caller holder) {
    return post("/tokens", holder, TokenReport.class).map(TokenReport::token);
  }

  /** Up to {@code limit} bytes of a log. Fewer mean that it is no longer than that so far. */
  public Future<Buffer> log(
      AppId app, ContainerId container, LogStream stream, long offset, int limit) {
    String path =
        "/apps/"
            + app
            + "/containers/"
            + container
            + "/logs/"
            + stream
            + "?offset="
            + offset
            + "&limit="
            + limit;
    return exchange(HttpMethod.GET, path, HttpClientRequest::send, HttpClientResponse::body);
  }

  /** Hands over the app's state and then each change, and completes after the last. */
  public Future<Void> follow(String app, Consumer<AppUpdate> listener) {
    return exchange(
        HttpMethod.GET,
        appPath(app) + "/events",
        HttpClientRequest::send,
        response -> {
          Promise<Void> done = Promise.promise();
          RecordParser.newDelimited("\n", response)
              .maxRecordSize(MAX_EVENT_LINE_BYTES)
              .exceptionHandler(done::tryFail)
              .endHandler(end -> done.tryFail("the stream ended early"))
              .handler(line -> readUpdate(line, listener, done));
          return done.future();
        });
  }

  /** Uploads a file unless the cluster has it, and reports how many bytes have left. */
  public Future<Void> upload(Path file, String sha256, Consumer<Long> progress) {
    String path = "/blobs/" + sha256;
    return get(path, Object.class)
        .recover(
            cause ->
                cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.NOT_FOUND
                    ? exchange(
                            HttpMethod.PUT,
                            path,
                            request -> FileUpload.send(vertx, file, request, progress),
                            HttpClientResponse::body)
                        .mapEmpty()
                    : Future.failedFuture(cause))
        .mapEmpty();
  }

  private static void readUpdate(Buffer line, Consumer<AppUpdate> listener, Promise<Void> done) {
    if (line.length() == 0) {
      return;
    }
    try {
      AppUpdate update = decode(line, AppUpdate.class);
      listener.accept(update);
      if (update.last()) {
        done.tryComplete();
      }
    } catch (Refusal unreadable) {
      done.tryFail(unreadable);
    }
  }

  private <T> Future<T> get(String path, Class<T> type) {
    return exchange(HttpMethod.GET, path, HttpClientRequest::send, HttpClientResponse::body)
        .map(reply -> decode(reply, type));
  }

  private <T> Future<T> post(String path, Object body, Class<T> type) {
    return exchange(
            HttpMethod.POST,
            path,
            request -> request.send(Buffer.buffer(Codec.encode(body))),
            HttpClientResponse::body)
        .map(reply -> decode(reply, type));
  }

  /** Runs on the client's context, so that no part of a reply arrives before its handler is set. */
  private <T> Future<T> exchange(
      HttpMethod method,
      String path,
      Function<HttpClientRequest, Future<HttpClientResponse>> send,
      Function<HttpClientResponse, Future<T>> read) {
    Promise<T> result = Promise.promise();
    context.runOnContext(
        now ->
            connect(method, path, urls.size())
                .compose(
                    request ->
                        send.apply(request)
                            .compose(response -> readOrRefuse(response, read))
                            .recover(this::lost))
                .onComplete(result));
    return result.future();
  }

  private Future<HttpClientRequest> connect(HttpMethod method, String path, int urlsLeft) {
    int index = preferredUrl;
    RequestOptions options =
        new RequestOptions()
            .setMethod(method)
            .setAbsoluteURI(urls.get(index) + "/api/v1" + path)
            .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
            .putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + token);
    return (method.equals(HttpMethod.PUT) ? uploads : http)
        .request(options)
        .onSuccess(connected -> everConnected = true)
        .recover(
            cause -> {
              preferredUrl = (index + 1) % urls.size();
              if (urlsLeft > 1) {
                return connect(method, path, urlsLeft - 1);
              }
              String reason =
                  cause instanceof ConnectException
                      ? "nothing listens there"
                      : IoErrors.describe(cause);
              return Future.failedFuture(
                  Refusal.unavailable(
                      "cannot reach the cluster at "
                          + urlList()
                          + ": "
                          + reason
                          + "; start it, or correct WEFT_URL or client.yaml"));
            });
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

  private <T> Future<T> lost(Throwable cause) {
    String reason =
        cause instanceof TimeoutException || cause instanceof HttpClosedException
            ? "it does not answer"
            : IoErrors.describe(cause);
    return Future.failedFuture(
        cause instanceof Refusal
            ? cause
            : Refusal.unavailable("lost the cluster at " + urlList() + ": " + reason));
  }

  private String urlList() {
    return urls.stream().map(URI::toString).collect(Collectors.joining(", "));
  }

  private static <T> T decode(Buffer body, Class<T> type) {
    try {
      return Codec.decode(body.getBytes(), type);
    } catch (IllegalArgumentException e) {
      throw Refusal.failed("the reply is not one of Weft's; check WEFT_URL or client.yaml");
    }
  }

  private static String appPath(String app) {
    if (app.isBlank() || app.matches("\\.\\.?")) {
      throw Refusal.invalid("'" + app + "' names no app; give an id, a name or 'last'");
    }
    return "/apps/" + URLEncoder.encode(app, UTF_8).replace("+", "%20");
  }
}
