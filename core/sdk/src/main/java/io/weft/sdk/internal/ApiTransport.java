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
import io.vertx.core.http.UpgradeRejectedException;
import io.vertx.core.http.WebSocketClient;
import io.vertx.core.http.WebSocketConnectOptions;
import io.vertx.core.net.PemTrustOptions;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.protocol.Headers;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.exec.ExecSocket;
import java.net.ConnectException;
import java.net.URI;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import javax.net.ssl.SSLException;

/**
 * Carries calls to whichever ResourceManager answers, and turns every failure into a {@link
 * Refusal}.
 */
final class ApiTransport {
  private static final long CONNECT_TIMEOUT_MILLIS = 3000;
  private static final long LONGEST_WAIT_MILLIS = 1000;
  private static final int MAX_WAITS = 100;
  private static final int IDLE_TIMEOUT_SECONDS = 10;
  private static final int STREAM_IDLE_TIMEOUT_SECONDS = 4;

  /**
   * A frozen ResourceManager still accepts connections. So when a call has had no answer for this
   * long, its ResourceManager and the others are pinged.
   */
  private static final long PING_AFTER_MILLIS = 400;

  /** How a call is treated when its reply is slow or lost. */
  enum Kind {
    /** Quick, and safe to repeat. */
    PLAIN,
    /** Safe to repeat, and the reply sends a line every second. */
    STREAM,
    /** Safe to repeat, and the caller sets its own idle timeout. */
    SLOW,
    /** As {@link #SLOW}, but not safe to repeat, since the call may already have had its effect. */
    ONCE
  }

  private record Call<T>(
      Kind kind,
      HttpMethod method,
      String path,
      Function<HttpClientRequest, Future<HttpClientResponse>> send,
      Function<HttpClientResponse, Future<T>> read) {}

  private final Map<Kind, HttpClient> clients = new EnumMap<>(Kind.class);
  private final HttpClientOptions options =
      new HttpClientOptions().setKeepAliveTimeout(STREAM_IDLE_TIMEOUT_SECONDS - 1);
  private final Context context;
  private final ResourceManagerUrls urls;
  private final String token;
  private volatile boolean everConnected;
  private volatile boolean everServed;

  /**
   * If the token names a certificate authority, the token is sent only over TLS, and only to a
   * daemon with a certificate from that authority.
   */
  ApiTransport(Vertx vertx, List<URI> urls, String token) {
    String authority = TokenClaims.of(token).authority();
    if (authority != null) {
      options
          .setTrustOptions(new PemTrustOptions().addCertValue(Buffer.buffer(authority)))
          .setVerifyHost(false);
    }
    this.context = vertx.getOrCreateContext();
    this.urls = new ResourceManagerUrls(urls, authority != null);
    this.token = token;
  }

  boolean hasEverConnected() {
    return everConnected;
  }

  boolean hasEverBeenServed() {
    return everServed;
  }

  /**
   * Makes a call. The call runs on the client's context, so that no part of a reply arrives before
   * its handler is set.
   */
  <T> Future<T> exchange(
      Kind kind,
      HttpMethod method,
      String path,
      Function<HttpClientRequest, Future<HttpClientResponse>> send,
      Function<HttpClientResponse, Future<T>> read) {
    Promise<T> result = Promise.promise();
    Call<T> call = new Call<>(kind, method, path, send, read);
    context.runOnContext(
        now -> {
          // A call that cannot be repeated must not go to a frozen ResourceManager, so ping first.
          Future<?> chosen =
              kind == Kind.ONCE && urls.all().size() > 1
                  ? firstToAnswer(urls.all()).onSuccess(urls::prefer)
                  : Future.succeededFuture();
          chosen.onComplete(done -> callWithBackoff(call, 0, result));
        });
    return result.future();
  }

  /** Opens a session's WebSocket, at a ResourceManager that has just answered a ping. */
  Future<ExecSocket> session(String path) {
    return exchange(
        Kind.PLAIN,
        HttpMethod.GET,
        "/ping",
        HttpClientRequest::send,
        pong -> pong.end().compose(ended -> session(urls.all().get(0), path)));
  }

  private Future<ExecSocket> session(URI url, String path) {
    WebSocketClient client =
        context.owner().createWebSocketClient(ExecSocket.clientOptions(options));
    Future<ExecSocket> opened =
        client
            .connect(
                new WebSocketConnectOptions()
                    .setAbsoluteURI(url.toString().replaceFirst("^http", "ws") + "/api/v1" + path)
                    .setAllowOriginHeader(false)
                    .setConnectTimeout(connectTimeoutMillis())
                    .setIdleTimeout(2000L * IDLE_TIMEOUT_SECONDS)
                    .putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + token))
            .map(socket -> new ExecSocket(context.owner(), socket));
    // This also keeps the client reachable. Vert.x closes a client that has become garbage.
    opened.compose(ExecSocket::closed).eventually(client::close);
    return opened.recover(
        cause ->
            Future.failedFuture(
                cause instanceof UpgradeRejectedException reply ? refusal(url, reply) : cause));
  }

  private Refusal refusal(URI url, UpgradeRejectedException reply) {
    if (reply.getHeaders().contains(Headers.TRY_ANOTHER)) {
      urls.demote(url);
    }
    return refusal(reply.getStatus(), reply.getBody(), Kind.PLAIN);
  }

  /**
   * Makes a call, and repeats it after the wait that a rate limit's refusal names, unless that wait
   * is long. Such a refused call has had no effect.
   */
  private <T> void callWithBackoff(Call<T> call, int waits, Promise<T> result) {
    attempt(call, urls.all().size())
        .onComplete(
            result::complete,
            cause -> {
              long waitMillis =
                  cause instanceof Refusal refusal
                      ? refusal.retryAfter().map(Duration::toMillis).orElse(Long.MAX_VALUE)
                      : Long.MAX_VALUE;
              if (waitMillis <= LONGEST_WAIT_MILLIS && waits < MAX_WAITS) {
                context
                    .owner()
                    .setTimer(
                        Math.max(1, waitMillis), due -> callWithBackoff(call, waits + 1, result));
              } else {
                result.fail(cause);
              }
            });
  }

  private <T> Future<T> attempt(Call<T> call, int urlsLeft) {
    URI url = urls.all().get(0);
    Promise<Void> abandoned = Promise.promise();
    Promise<HttpClientRequest> connected = Promise.promise();
    Promise<Void> answered = Promise.promise();
    open(call.kind(), call.method(), url, call.path())
        .onComplete(
            request -> {
              if (!connected.tryComplete(request)) {
                request.reset();
              }
            },
            connected::tryFail);
    abandoned
        .future()
        .onSuccess(
            frozen -> {
              if (!connected.tryFail("it does not answer") && connected.future().succeeded()) {
                connected.future().result().connection().close();
              }
            });
    if (call.kind() != Kind.ONCE) {
      abandonIfFrozen(url, answered.future(), abandoned);
    }
    return connected
        .future()
        .compose(
            request ->
                call.send()
                    .apply(request)
                    .onComplete(head -> answered.tryComplete())
                    .compose(response -> readOrRefuse(url, response, call))
                    .recover(cause -> Future.failedFuture(lost(url, call.kind(), cause))),
            cause -> {
              answered.tryComplete();
              urls.demote(url);
              return urlsLeft > 1
                  ? attempt(call, urlsLeft - 1)
                  : Future.failedFuture(unreachable(cause));
            });
  }

  /**
   * Gives up on a ResourceManager that answers neither the call nor a ping, while another answers
   * its ping.
   */
  private void abandonIfFrozen(URI url, Future<?> answered, Promise<Void> abandoned) {
    long timer =
        context
            .owner()
            .setTimer(
                PING_AFTER_MILLIS,
                due -> {
                  List<URI> others =
                      urls.all().stream().filter(other -> !other.equals(url)).toList();
                  if (others.isEmpty()) {
                    return;
                  }
                  Future<URI> own = ping(url);
                  firstToAnswer(others)
                      .compose(responder -> context.owner().timer(PING_AFTER_MILLIS).map(responder))
                      .onComplete(
                          responder -> {
                            if (responder.succeeded()
                                && !own.succeeded()
                                && !answered.isComplete()) {
                              urls.prefer(responder.result());
                              abandoned.complete();
                            } else {
                              abandonIfFrozen(url, answered, abandoned);
                            }
                          });
                });
    answered.onComplete(done -> context.owner().cancelTimer(timer));
  }

  private Future<URI> firstToAnswer(List<URI> candidates) {
    List<Future<URI>> pings = candidates.stream().map(this::ping).toList();
    return Future.any(pings)
        .map(any -> pings.stream().filter(Future::succeeded).findFirst().orElseThrow().result());
  }

  private Future<URI> ping(URI url) {
    return open(Kind.PLAIN, HttpMethod.GET, url, "/ping")
        .compose(
            request ->
                request.idleTimeout(CONNECT_TIMEOUT_MILLIS).send().compose(HttpClientResponse::end))
        .map(url);
  }

  private Future<HttpClientRequest> open(Kind kind, HttpMethod method, URI url, String path) {
    return clients
        .computeIfAbsent(kind, this::newClient)
        .request(
            new RequestOptions()
                .setMethod(method)
                .setAbsoluteURI(url + "/api/v1" + path)
                .setConnectTimeout(connectTimeoutMillis())
                .putHeader(HttpHeaders.AUTHORIZATION, "Bearer " + token))
        .onSuccess(connected -> everConnected = true);
  }

  /**
   * A first handshake on a busy host takes seconds, so the timeout is longer when there are few
   * URLs to try.
   */
  private long connectTimeoutMillis() {
    return Math.max(CONNECT_TIMEOUT_MILLIS, IDLE_TIMEOUT_SECONDS * 1000L / urls.all().size());
  }

  /**
   * Sets the idle timeout on the connection, since a request's own timeout ends once the reply's
   * head has arrived.
   */
  private HttpClient newClient(Kind kind) {
    int idleSeconds =
        kind == Kind.PLAIN
            ? IDLE_TIMEOUT_SECONDS
            : kind == Kind.STREAM ? STREAM_IDLE_TIMEOUT_SECONDS : 0;
    return context
        .owner()
        .createHttpClient(
            new HttpClientOptions(options).setIdleTimeout(idleSeconds),
            new PoolOptions().setHttp1MaxSize(32));
  }

  private Refusal unreachable(Throwable cause) {
    if (cause instanceof SSLException && !String.valueOf(cause.getCause()).contains("Timeout")) {
      return new Refusal(
          Refusal.Kind.UNAUTHENTICATED,
          "cannot trust "
              + urls
              + ": it has no TLS, which this token demands, or the token is not from that cluster; ask its administrator for another");
    }
    String reason =
        cause instanceof ConnectException ? "nothing listens there" : IoErrors.describe(cause);
    return Refusal.unavailable(
        "cannot reach the cluster at "
            + urls
            + ": "
            + reason
            + "; start it, or correct WEFT_URL or client.yaml");
  }

  private <T> Future<T> readOrRefuse(URI url, HttpClientResponse response, Call<T> call) {
    urls.learn(response.getHeader(Headers.MANAGERS));
    if (response.statusCode() / 100 == 2) {
      everServed = true;
      return call.read().apply(response);
    }
    if (response.getHeader(Headers.TRY_ANOTHER) != null) {
      urls.demote(url);
    }
    return response
        .body()
        .compose(body -> Future.failedFuture(refusal(response.statusCode(), body, call.kind())));
  }

  private Refusal refusal(int status, Buffer body, Kind kind) {
    try {
      return Codec.decode(body.getBytes(), Problem.class).toRefusal();
    } catch (IllegalArgumentException notOurs) {
      if (status == 413) {
        return new Refusal(
            Refusal.Kind.TOO_LARGE,
            "a proxy at "
                + urls
                + " takes no request of this size; raise its limit, which nginx calls client_max_body_size");
      }
      String message =
          urls
              + " answered with HTTP "
              + status
              + ", and not as Weft does; check WEFT_URL or client.yaml";
      return status >= 502 && status <= 504 ? unanswered(kind, message) : Refusal.failed(message);
    }
  }

  private Refusal lost(URI url, Kind kind, Throwable cause) {
    if (cause instanceof Refusal refusal) {
      return refusal;
    }
    urls.demote(url);
    String reason =
        cause instanceof TimeoutException || cause instanceof HttpClosedException
            ? "it does not answer"
            : IoErrors.describe(cause);
    return unanswered(kind, "lost the cluster at " + urls + ": " + reason);
  }

  private static Refusal unanswered(Kind kind, String message) {
    return kind == Kind.ONCE
        ? Refusal.failed(message + "; the message may have been delivered")
        : Refusal.unavailable(message);
  }
}
