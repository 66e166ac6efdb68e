package io.weft.nm;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.ContainerId;
import io.weft.cluster.Network;
import io.weft.nm.process.NodeFolder;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.LogStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves {@code /CONTAINER/STREAM?offset=N&limit=N} to whoever holds the cluster key. */
final class LogServer {
  private static final Pattern ROUTE =
      Pattern.compile("/([^/]+)/(\\w+)\\?offset=(\\d{1,18})&limit=(\\d{1,19})");

  private final Vertx vertx;
  private final NodeFolder folder;
  private final ClusterKey key;

  LogServer(Vertx vertx, NodeFolder folder, ClusterKey key) {
    this.vertx = vertx;
    this.folder = folder;
    this.key = key;
  }

  /** Returns the URL at which others reach it. */
  Future<String> listen(Network network) {
    return network.serveHttp(vertx, this::handle);
  }

  private void handle(HttpServerRequest request) {
    Matcher route = ROUTE.matcher(request.uri());
    String signature = requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), "");
    if (!route.matches()
        || !key.verifiesText(ClusterKey.Purpose.LOG_ACCESS, route.group(1), signature)) {
      request.response().setStatusCode(401).end().onComplete(sent -> request.connection().close());
      return;
    }
    String file =
        folder
            .log(
                ContainerId.parse(route.group(1)).orElseThrow(),
                LogStream.parse(route.group(2)).orElseThrow())
            .toString();
    long offset = Long.parseLong(route.group(3));
    long limit = Long.parseLong(route.group(4));
    HttpServerResponse response = request.response();
    vertx
        .fileSystem()
        .lprops(file)
        .onComplete(
            props -> {
              if (props.failed() || !props.result().isRegularFile()) {
                response.setStatusCode(404).end();
              } else if (offset >= props.result().size()) {
                response.end();
              } else {
                response
                    .sendFile(file, offset, Math.min(limit, props.result().size() - offset))
                    .onFailure(cause -> request.connection().close());
              }
            });
  }
}
