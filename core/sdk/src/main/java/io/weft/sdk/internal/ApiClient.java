package io.weft.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.file.OpenOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.parsetools.RecordParser;
import io.vertx.core.streams.Pipe;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.LogStream;
import io.weft.protocol.bus.Finding;
import io.weft.protocol.bus.Inquiry;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.Reason;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.report.TokenReport;
import io.weft.sdk.internal.ApiTransport.Kind;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A client of the HTTP API. Every failure is a {@link Refusal}. One that is {@code UNAVAILABLE}
 * means that the cluster could not be reached or the reply was lost, and the call is safe to
 * repeat.
 */
public final class ApiClient {
  private static final int MAX_LINE_BYTES = 16 << 20;

  /** How much longer than a container the cluster may take to answer for it. */
  private static final Duration RELAY_PATIENCE = Duration.ofSeconds(30);

  private final Vertx vertx;
  private final ApiTransport transport;
  private final TokenClaims claims;

  /** The URLs are tried in turn until one takes a connection. */
  public ApiClient(Vertx vertx, List<URI> urls, String token) {
    this.vertx = vertx;
    this.transport = new ApiTransport(vertx, urls, token);
    this.claims = TokenClaims.of(token);
  }

  /**
   * Until a connection has been made, no request can have had an effect, and a retry is little use.
   */
  public boolean hasEverConnected() {
    return transport.hasEverConnected();
  }

  public boolean hasEverBeenServed() {
    return transport.hasEverBeenServed();
  }

  public boolean isOwn(AppReport app) {
    return app.user().equals(claims.user());
  }

  public Future<ClusterReport> cluster() {
    return get("/cluster", ClusterReport.class);
  }

  /** It does nothing once {@code epoch} is over. */
  public Future<ClusterReport> failOver(@Nullable String successor, long epoch) {
    return post(
        "/cluster/failover?epoch="
            + epoch
            + (successor == null ? "" : "&to=" + URLEncoder.encode(successor, UTF_8)),
        Map.of(),
        ClusterReport.class);
  }

  public Future<Void> backUp(Path file) {
    return transport.exchange(
        Kind.SLOW,
        HttpMethod.GET,
        "/cluster/backup",
        HttpClientRequest::send,
        response -> {
          Pipe<Buffer> body = response.pipe();
          return vertx
              .fileSystem()
              .open(file.toString(), new OpenOptions().setTruncateExisting(true))
              .compose(body::to);
        });
  }

  public Future<List<NodeReport>> nodes() {
    return get("/nodes", NodeReport[].class).map(List::of);
  }

  public Future<NodeReport> drain(String node, Duration deadline) {
    return post(
        "/nodes/" + segment(node, "node") + "/drain?deadline=" + Durations.format(deadline),
        Map.of(),
        NodeReport.class);
  }

  public Future<NodeReport> resume(String node) {
    return post("/nodes/" + segment(node, "node") + "/resume", Map.of(), NodeReport.class);
  }

  public Future<List<QueueReport>> queues() {
    return get("/queues", QueueReport[].class).map(List::of);
  }

  public Future<QueueFileReport> applyQueues(QueueText file) {
    Buffer json = Buffer.buffer(Codec.encode(file));
    return transport
        .exchange(
            Kind.PLAIN,
            HttpMethod.PUT,
            "/queues",
            request -> request.send(json),
            HttpClientResponse::body)
        .map(reply -> decode(reply, QueueFileReport.class));
  }

  public Future<List<Reason>> why(String app) {
    return get(appPath(app) + "/why", Reason[].class).map(List::of);
  }

  public Future<AppReport> move(String app, String queue) {
    return post(appPath(app) + "/move", Map.of("queue", queue), AppReport.class);
  }

  public Future<AppReport> prioritize(String app, int priority) {
    return post(appPath(app) + "/priority", Map.of("priority", priority), AppReport.class);
  }

  public Future<List<AppReport>> apps() {
    return get("/apps", AppReport[].class).map(List::of);
  }

  /** An app with one page of its containers, beginning at {@code from} or else at the first. */
  public Future<AppReport> app(String app, @Nullable ContainerId from) {
    return get(appPath(app) + (from == null ? "" : "?from=" + from), AppReport.class);
  }

  /** The spec in the form of a file. */
  public Future<Buffer> spec(AppId app) {
    return get("/apps/" + app + "/spec");
  }

  public Future<SubmitReport> submit(AppSpec spec, String idempotencyKey) {
    return change("/apps", SpecFormat.write(spec), idempotencyKey);
  }

  /** Without a name, it is the app's only service. */
  public Future<SubmitReport> scale(String app, @Nullable String service, int instances) {
    return post(
        appPath(app) + "/scale",
        service == null
            ? Map.of("instances", instances)
            : Map.of("instances", instances, "service", service),
        SubmitReport.class);
  }

  public Future<SubmitReport> rollBack(String app, String idempotencyKey) {
    return change(appPath(app) + "/rollback", Map.of(), idempotencyKey);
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
    return get(
        "/apps/"
            + app
            + "/containers/"
            + container
            + "/logs/"
            + stream
            + "?offset="
            + offset
            + "&limit="
            + limit);
  }

  public Future<Finding> threads(AppId app, ContainerId container) {
    return transport
        .exchange(
            Kind.SLOW,
            HttpMethod.GET,
            "/apps/" + app + "/containers/" + container + "/threads",
            request -> request.idleTimeout(RELAY_PATIENCE.toMillis()).send(),
            HttpClientResponse::body)
        .map(reply -> decode(reply, Finding.class));
  }

  /** Sends a message on an app's bus, and returns the reply. */
  public Future<Finding> request(String app, Inquiry.Request message) {
    Duration timeout = Duration.ofMillis(message.timeoutMillis());
    return sendOnce(
        busPath(app, "request", message.address()) + "&timeout=" + Durations.format(timeout),
        message.body(),
        message.json(),
        timeout);
  }

  public Future<Finding> publish(String app, Inquiry.Publish message) {
    return sendOnce(
        busPath(app, "publish", message.address()), message.body(), message.json(), Duration.ZERO);
  }

  /**
   * Hands over a finding without a text once it listens, and then one for each message. It ends
   * only by failing.
   */
  public Future<Void> listen(String app, String address, Consumer<Finding> listener) {
    return stream(
        Kind.PLAIN,
        busPath(app, "listen", address),
        line -> {
          listener.accept(Finding.of(decode(line, Finding.class).textOrThrow()));
          return true;
        });
  }

  /** Hands over the app's state and then each change, and completes after the last. */
  public Future<Void> follow(String app, Consumer<AppUpdate> listener) {
    return stream(
        Kind.STREAM,
        appPath(app) + "/events",
        line -> {
          AppUpdate update = decode(line, AppUpdate.class);
          listener.accept(update);
          return !update.last();
        });
  }

  /** Uploads a file unless the cluster has it, and reports how many bytes have left. */
  public Future<Void> upload(Path file, String sha256, Consumer<Long> progress) {
    String path = "/blobs/" + sha256;
    return get(path)
        .recover(
            cause ->
                cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.NOT_FOUND
                    ? transport.exchange(
                        Kind.SLOW,
                        HttpMethod.PUT,
                        path,
                        request -> FileUpload.send(vertx, file, request, progress),
                        HttpClientResponse::body)
                    : Future.failedFuture(cause))
        .mapEmpty();
  }

  /** Reads lines until {@code goesOn} says no. Blank ones only show that the other end lives. */
  private Future<Void> stream(Kind kind, String path, Predicate<Buffer> goesOn) {
    return transport.exchange(
        kind,
        HttpMethod.GET,
        path,
        HttpClientRequest::send,
        response -> {
          Promise<Void> done = Promise.promise();
          RecordParser.newDelimited("\n", response)
              .maxRecordSize(MAX_LINE_BYTES)
              .exceptionHandler(done::tryFail)
              .endHandler(end -> done.tryFail("the stream ended early"))
              .handler(
                  line -> {
                    try {
                      if (line.length() > 0 && !done.future().isComplete() && !goesOn.test(line)) {
                        done.tryComplete();
                      }
                    } catch (Refusal refusal) {
                      done.tryFail(refusal);
                    }
                  });
          return done.future();
        });
  }

  private Future<Finding> sendOnce(String path, String body, boolean json, Duration timeout) {
    return transport
        .exchange(
            Kind.ONCE,
            HttpMethod.POST,
            path,
            request ->
                request
                    .putHeader(HttpHeaders.CONTENT_TYPE, json ? "application/json" : "text/plain")
                    .idleTimeout(timeout.plus(RELAY_PATIENCE).toMillis())
                    .send(body),
            HttpClientResponse::body)
        .map(reply -> decode(reply, Finding.class));
  }

  private Future<SubmitReport> change(String path, Object body, String idempotencyKey) {
    return post(path, body, Map.of("Idempotency-Key", idempotencyKey), SubmitReport.class);
  }

  private Future<Buffer> get(String path) {
    return transport.exchange(
        Kind.PLAIN, HttpMethod.GET, path, HttpClientRequest::send, HttpClientResponse::body);
  }

  private <T> Future<T> get(String path, Class<T> type) {
    return get(path).map(reply -> decode(reply, type));
  }

  private <T> Future<T> post(String path, Object body, Class<T> type) {
    return post(path, body, Map.of(), type);
  }

  private <T> Future<T> post(String path, Object body, Map<String, String> headers, Class<T> type) {
    Buffer json = Buffer.buffer(Codec.encode(body));
    return transport
        .exchange(
            Kind.PLAIN,
            HttpMethod.POST,
            path,
            request -> {
              request.headers().addAll(headers);
              return request.send(json);
            },
            HttpClientResponse::body)
        .map(reply -> decode(reply, type));
  }

  private static <T> T decode(Buffer body, Class<T> type) {
    try {
      return Codec.decode(body.getBytes(), type);
    } catch (IllegalArgumentException e) {
      throw Refusal.failed("the reply is not one of Weft's; check WEFT_URL or client.yaml");
    }
  }

  private static String busPath(String app, String verb, String address) {
    return appPath(app) + "/bus/" + verb + "?address=" + URLEncoder.encode(address, UTF_8);
  }

  private static String appPath(String app) {
    return "/apps/" + segment(app, "app");
  }

  private static String segment(String name, String kind) {
    if (name.isBlank() || name.matches("\\.\\.?")) {
      throw Refusal.invalid(
          "'" + name + "' names no " + kind + "; 'weft " + kind + "s' lists them");
    }
    return URLEncoder.encode(name, UTF_8).replace("+", "%20");
  }
}
