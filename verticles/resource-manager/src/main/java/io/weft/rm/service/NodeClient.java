package io.weft.rm.service;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.http.UpgradeRejectedException;
import io.vertx.core.http.WebSocketClient;
import io.vertx.core.http.WebSocketConnectOptions;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.engine.query.ContainerLocation;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.exec.ExecSocket;

/** Reaches containers on their nodes, so that users need to reach only a ResourceManager. */
final class NodeClient {

  /** As many as the quotas admit, so that no user waits for a connection that another holds. */
  private static final int CONNECTIONS_PER_NODE = 8192;

  private static final int MAX_WAITING = 1000;
  private static final long CONNECT_TIMEOUT_MILLIS = 3000;

  /** A node that has nothing to say sends blank lines more often than this. */
  private static final int SILENCE_SECONDS = 10;

  private final HttpClient http;
  private final WebSocketClient webSockets;
  private final Vertx vertx;
  private final ClusterKey key;

  NodeClient(ControlBus bus) {
    // On the connection, since a request's own timeout ends with the reply's head.
    this.http =
        bus.vertx()
            .createHttpClient(
                bus.tls()
                    .secure(new HttpClientOptions())
                    .setIdleTimeout(SILENCE_SECONDS)
                    .setKeepAliveTimeout(SILENCE_SECONDS / 2),
                new PoolOptions()
                    .setHttp1MaxSize(CONNECTIONS_PER_NODE)
                    .setMaxWaitQueueSize(MAX_WAITING));
    this.vertx = bus.vertx();
    this.webSockets =
        vertx.createWebSocketClient(
            ExecSocket.clientOptions(bus.tls().secure(new HttpClientOptions())));
    this.key = bus.key();
  }

  /** If this fails, nothing has reached the node. */
  Future<HttpClientRequest> open(HttpMethod method, ContainerLocation location, String path) {
    return http.request(
            new RequestOptions()
                .setMethod(method)
                .setAbsoluteURI(location.url() + path)
                .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
                .putHeader(HttpHeaders.AUTHORIZATION, signatureFor(location)))
        .recover(cause -> Future.failedFuture(explain(Refusal.Kind.UNAVAILABLE, location, cause)));
  }

  /** Connects to a container for a session. Nothing runs before the session's first frame. */
  Future<ExecSocket> openSession(ContainerLocation location) {
    WebSocketConnectOptions options =
        new WebSocketConnectOptions()
            .setAbsoluteURI(location.url().replaceFirst("^http", "ws") + "/exec")
            .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
            .setIdleTimeout(SILENCE_SECONDS * 1000L)
            .putHeader(HttpHeaders.AUTHORIZATION, signatureFor(location));
    return webSockets
        .connect(options)
        .map(socket -> new ExecSocket(vertx, socket))
        .recover(cause -> Future.failedFuture(whyNoSession(location, cause)));
  }

  private static Refusal whyNoSession(ContainerLocation location, Throwable cause) {
    if (!(cause instanceof UpgradeRejectedException reply)) {
      return explain(Refusal.Kind.UNAVAILABLE, location, cause);
    }
    String node = "the node of " + location.container();
    return switch (reply.getStatus()) {
      case 409 -> Codec.decode(reply.getBody().getBytes(), Problem.class).toRefusal();
      // A node answers so for every route that it does not know.
      case 401 -> new Refusal(Refusal.Kind.CONFLICT, node + " is too old for this; upgrade it");
      default -> Refusal.unavailable(node + " is starting or stopping; try again");
    };
  }

  private String signatureFor(ContainerLocation location) {
    return key.signText(ClusterKey.Purpose.CONTAINER_ACCESS, location.container().toString());
  }

  static Refusal explain(Refusal.Kind kind, ContainerLocation location, Throwable cause) {
    return cause instanceof Refusal refusal
        ? refusal
        : new Refusal(
            kind,
            "the node of "
                + location.container()
                + " does not answer: "
                + IoErrors.describe(cause));
  }
}
