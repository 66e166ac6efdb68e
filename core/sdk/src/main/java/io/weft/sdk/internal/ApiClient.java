package io.weft.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.Reason;
import io.weft.api.Refusal;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.exec.ExecSocket;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.EndpointReport;
import io.weft.protocol.report.LinkReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.SavedFiles;
import io.weft.protocol.report.SubmitReport;
import io.weft.sdk.internal.ApiTransport.Kind;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A client of the HTTP API. Every failure is a {@link Refusal}. The kind {@code UNAVAILABLE} means
 * that the cluster could not be reached or the reply was lost, and that the call is safe to repeat.
 */
public final class ApiClient {

  /**
   * The time that the cluster gets to relay a container's reply, beyond the container's own
   * timeout.
   */
  private static final Duration RELAY_TIMEOUT = Duration.ofSeconds(30);

  private final Vertx vertx;
  private final ApiTransport transport;
  private final ApiCalls calls;
  private final TokenClaims claims;

  /** The URLs are tried in turn until one takes a connection. */
  public ApiClient(Vertx vertx, List<URI> urls, String token) {
    this.vertx = vertx;
    this.transport = new ApiTransport(vertx, urls, token);
    this.calls = new ApiCalls(vertx, transport);
    this.claims = TokenClaims.of(token);
  }

  /**
   * Whether any connection has been made. Until then, no request can have had an effect, and a
   * retry is of little use.
   */
  public boolean hasEverConnected() {
    return transport.hasEverConnected();
  }

  public boolean hasEverBeenServed() {
    return transport.hasEverBeenServed();
  }

  /** Returns the user that the token names. */
  public String user() {
    return String.valueOf(claims.user());
  }

  public boolean isOwn(AppReport app) {
    return app.user().equals(claims.user());
  }

  public boolean isInGroupOf(AppReport app) {
    return app.group() != null && claims.groups() != null && claims.groups().contains(app.group());
  }

  public Future<ClusterReport> cluster() {
    return calls.get("/cluster", ClusterReport.class);
  }

  public StdinCalls stdin() {
    return new StdinCalls(transport);
  }

  public LogCalls logs() {
    return new LogCalls(transport, calls);
  }

  /** Connects to an app's container, or with null to its only one. Nothing runs there yet. */
  public Future<ExecSocket> exec(String app, @Nullable String container) {
    String query = container == null ? "" : "?container=" + URLEncoder.encode(container, UTF_8);
    return transport.session(appPath(app) + "/exec" + query);
  }

  public SecretCalls secrets() {
    return new SecretCalls(transport, calls);
  }

  public ScheduleCalls schedules() {
    return new ScheduleCalls(calls);
  }

  public OperatorCalls operator() {
    return new OperatorCalls(calls);
  }

  public Future<List<SavedFiles>> outputs(String app) {
    return calls.get(appPath(app) + "/outputs", SavedFiles[].class).map(List::of);
  }

  /** Unpacks one task's outputs below a folder. {@code progress} gets the bytes fetched and due. */
  public Future<Void> fetch(
      String app, SavedFiles saved, OutputFolder folder, BiConsumer<Long, Long> progress) {
    return vertx
        .executeBlocking(folder::createStaging, false)
        .compose(
            staging -> {
              Path zip = staging.resolve("zip");
              Callable<Void> installing =
                  () -> {
                    folder.install(saved, zip);
                    return null;
                  };
              return calls
                  .download(appPath(app) + "/outputs/" + saved.sha256(), zip, progress)
                  .compose(here -> vertx.executeBlocking(installing, false))
                  .eventually(() -> vertx.fileSystem().deleteRecursive(staging.toString()));
            });
  }

  public JobCalls jobs() {
    return new JobCalls(calls);
  }

  /** Begins a new attempt of an external master. */
  Future<Attachment> attach(AppId app) {
    return calls.post("/apps/" + app + "/master", Map.of(), Attachment.class);
  }

  /**
   * Reads an external master's events while {@code wanted} is true, which is checked at least every
   * second.
   */
  Future<Void> listenAsMaster(
      AppId app,
      int attempt,
      BooleanSupplier wanted,
      Runnable onOpen,
      Consumer<MasterEvent> listener) {
    AtomicBoolean open = new AtomicBoolean();
    return calls.lines(
        Kind.STREAM,
        "/apps/" + app + "/master/events?attempt=" + attempt,
        line -> {
          if (!open.getAndSet(true)) {
            onOpen.run();
          }
          if (line.length() > 0 && wanted.getAsBoolean()) {
            listener.accept(ApiCalls.decode(line, MasterEvent.class));
          }
          return wanted.getAsBoolean();
        });
  }

  Future<Void> callAsMaster(AppId app, int attempt, MasterCallBatch batch) {
    return transport.exchange(
        Kind.PLAIN,
        HttpMethod.POST,
        "/apps/" + app + "/master/calls?attempt=" + attempt,
        request -> request.send(LinkCodec.encode(batch, MasterCallBatch.class)),
        HttpClientResponse::end);
  }

  public Future<List<NodeReport>> nodes() {
    return calls.get("/nodes", NodeReport[].class).map(List::of);
  }

  public Future<List<QueueReport>> queues() {
    return calls.get("/queues", QueueReport[].class).map(List::of);
  }

  public Future<QueueFileReport> applyQueues(QueueText file) {
    return calls.send(HttpMethod.PUT, "/queues", file, Map.of(), QueueFileReport.class);
  }

  public Future<List<EndpointReport>> endpoints(String app) {
    return calls.get(appPath(app) + "/endpoints", EndpointReport[].class).map(List::of);
  }

  public Future<List<Reason>> why(String app) {
    return calls.get(appPath(app) + "/why", Reason[].class).map(List::of);
  }

  public Future<AppReport> move(String app, String queue) {
    return calls.post(appPath(app) + "/move", Map.of("queue", queue), AppReport.class);
  }

  public Future<AppReport> prioritize(String app, int priority) {
    return calls.post(appPath(app) + "/priority", Map.of("priority", priority), AppReport.class);
  }

  public Future<List<AppReport>> apps() {
    return calls.get("/apps", AppReport[].class).map(List::of);
  }

  /**
   * Returns an app with one page of its containers, which begins at {@code from}, or else at the
   * first container.
   */
  public Future<AppReport> app(String app, @Nullable ContainerId from) {
    return calls.get(appPath(app) + (from == null ? "" : "?from=" + from), AppReport.class);
  }

  public SpecCalls specs() {
    return new SpecCalls(calls);
  }

  public Future<SubmitReport> submit(AppSpec spec, String idempotencyKey) {
    return submit("/apps", spec, idempotencyKey);
  }

  private Future<SubmitReport> submit(String path, AppSpec spec, String idempotencyKey) {
    return calls.post(
        path,
        SpecFormat.write(spec),
        Map.of("Idempotency-Key", idempotencyKey, "Content-Type", Documents.EXPANDED_TYPE),
        SubmitReport.class);
  }

  /**
   * As {@link #submit(AppSpec, String)}, for a client that is about to attach as a reader. The
   * tasks wait for that reader from their first byte of output.
   */
  public Future<SubmitReport> submitToRead(AppSpec spec, String idempotencyKey) {
    return submit("/apps?reader=true", spec, idempotencyKey);
  }

  /** Sets a service's number of instances. A null {@code service} means the app's only service. */
  public Future<SubmitReport> scale(String app, @Nullable String service, int instances) {
    return calls.post(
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
    return calls.post(appPath(app) + "/kill", Map.of(), AppReport.class);
  }

  /** Returns a URL that signs a browser in with this client's token, once. */
  public Future<String> createLink() {
    return calls.post("/links", Map.of(), LinkReport.class).map(LinkReport::url);
  }

  public Future<InstanceReply> threads(AppId app, ContainerId container) {
    return transport
        .exchange(
            Kind.SLOW,
            HttpMethod.GET,
            "/apps/" + app + "/containers/" + container + "/threads",
            request -> request.idleTimeout(RELAY_TIMEOUT.toMillis()).send(),
            HttpClientResponse::body)
        .map(reply -> ApiCalls.decode(reply, InstanceReply.class));
  }

  /** Sends a message on an app's bus, and returns the reply. */
  public Future<InstanceReply> request(String app, InstanceRequest.Request message) {
    Duration timeout = Duration.ofMillis(message.timeoutMillis());
    return sendOnce(
        busPath(app, "request", message.address())
            + "&keepAlive=true&timeout="
            + Durations.format(timeout),
        message.body(),
        message.json(),
        timeout);
  }

  public Future<InstanceReply> publish(String app, InstanceRequest.Publish message) {
    return sendOnce(
        busPath(app, "publish", message.address()), message.body(), message.json(), Duration.ZERO);
  }

  /**
   * Listens to an address on an app's bus. The listener gets a reply without text once listening
   * has begun, and then a reply for each message. The future only ever fails.
   */
  public Future<Void> listen(String app, String address, Consumer<InstanceReply> listener) {
    return calls.stream(
        Kind.PLAIN,
        busPath(app, "listen", address),
        line -> {
          listener.accept(
              InstanceReply.of(ApiCalls.decode(line, InstanceReply.class).textOrThrow()));
          return true;
        });
  }

  /**
   * Calls the listener with the app's state and then with each change, and completes after the
   * last.
   */
  public Future<Void> follow(String app, Consumer<AppUpdate> listener) {
    return calls.stream(
        Kind.STREAM,
        appPath(app) + "/updates",
        line -> {
          AppUpdate update = ApiCalls.decode(line, AppUpdate.class);
          listener.accept(update);
          return !update.last();
        });
  }

  /**
   * Uploads a file unless the cluster has it. {@code progress} is told how many bytes have been
   * sent.
   */
  public Future<Void> upload(Path file, String sha256, Consumer<Long> progress) {
    String path = "/uploads/" + sha256;
    return calls
        .get(path)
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

  private Future<InstanceReply> sendOnce(String path, String body, boolean json, Duration timeout) {
    return transport
        .exchange(
            Kind.ONCE,
            HttpMethod.POST,
            path,
            request ->
                request
                    .putHeader(HttpHeaders.CONTENT_TYPE, json ? "application/json" : "text/plain")
                    .idleTimeout(timeout.plus(RELAY_TIMEOUT).toMillis())
                    .send(body),
            HttpClientResponse::body)
        .map(reply -> InstanceReply.of(ApiCalls.decode(reply, InstanceReply.class).textOrThrow()));
  }

  private Future<SubmitReport> change(String path, Object body, String idempotencyKey) {
    return calls.post(path, body, Map.of("Idempotency-Key", idempotencyKey), SubmitReport.class);
  }

  private static String busPath(String app, String verb, String address) {
    return appPath(app) + "/bus/" + verb + "?address=" + URLEncoder.encode(address, UTF_8);
  }

  static String appPath(String app) {
    return "/apps/" + segment(app, "app");
  }

  static String segment(String name, String kind) {
    if (name.isBlank() || name.matches("\\.\\.?")) {
      throw Refusal.invalid(
          "'" + name + "' names no " + kind + "; 'weft " + kind + "s' lists them");
    }
    return URLEncoder.encode(name, UTF_8).replace("+", "%20");
  }
}
