package io.weft.rm.service;

import io.vertx.core.Future;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.engine.query.ContainerLocation;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.IoErrors;

/** Reaches containers on their nodes, so that users need to reach only a ResourceManager. */
final class NodeClient {

  /** As many as the quotas admit, so that no user waits for a connection that another holds. */
  private static final int CONNECTIONS_PER_NODE = 8192;

  private static final int MAX_WAITING = 1000;
  private static final long CONNECT_TIMEOUT_MILLIS = 3000;

  /** A node that has nothing to say sends blank lines more often than this. */
  private static final int SILENCE_SECONDS = 10;

  private final HttpClient http;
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
    this.key = bus.key();
  }

  /** If this fails, nothing has reached the node. */
  Future<HttpClientRequest> open(HttpMethod method, ContainerLocation location, String path) {
    return http.request(
            new RequestOptions()
                .setMethod(method)
                .setAbsoluteURI(location.url() + path)
                .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
                .putHeader(
                    HttpHeaders.AUTHORIZATION,
                    key.signText(
                        ClusterKey.Purpose.CONTAINER_ACCESS, location.container().toString())))
        .recover(cause -> Future.failedFuture(explain(Refusal.Kind.UNAVAILABLE, location, cause)));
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
