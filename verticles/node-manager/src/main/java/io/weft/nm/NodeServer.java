package io.weft.nm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Network;
import io.weft.cluster.http.Access;
import io.weft.nm.launch.StdinPipe;
import io.weft.nm.logs.LogFile;
import io.weft.nm.services.ShareService;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.Blob;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Headers;
import io.weft.protocol.Problem;
import io.weft.protocol.StdinWrite;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.exec.ExecSocket;
import io.weft.protocol.logs.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The node's HTTP server. It serves a container's logs at {@code
 * /CONTAINER/STREAM?app=APP&offset=N&limit=N&printed=N}, takes each {@link InstanceRequest} at
 * {@code /CONTAINER/inquiry} and a task's input at {@code /CONTAINER/stdin}, and opens a session's
 * WebSocket at {@code /CONTAINER/exec}. These need a signature under the cluster key. The server
 * also serves the folders that containers share.
 */
final class NodeServer {
  private static final Logger LOG = LoggerFactory.getLogger(NodeServer.class);
  private static final String HEALTH = "/health";
  private static final Pattern ROUTE =
      Pattern.compile(
          "/([^/]+)/(?:inquiry|exec|stdin\\?[\\w=&]+|(\\w+)\\?app=([\\w-]+)&offset=(\\d{1,19})&limit=(\\d{1,7})&printed=(\\d{1,19}))");

  private final ControlBus bus;
  private final NodeFolder folder;
  private final ShareService share;
  private final Supplier<ContainerRequests> requests;
  private final StdinPipe stdin;
  private boolean ready;

  NodeServer(
      ControlBus bus,
      NodeFolder folder,
      ShareService share,
      StdinPipe stdin,
      Supplier<ContainerRequests> requests) {
    this.stdin = stdin;
    this.share = share;
    this.bus = bus;
    this.folder = folder;
    this.requests = requests;
  }

  /**
   * Returns the URL at which others reach the server. If the settings name no port, the server
   * takes the port of its last start if that port is free, since running jobs hold the URLs of
   * shared folders.
   */
  Future<String> listen(Network network) {
    if (network.httpPort() != 0) {
      return serve(network);
    }
    Path file = folder.httpPort();
    return bus.vertx()
        .executeBlocking(() -> Integer.parseInt(Files.readString(file)), false)
        .compose(port -> serve(network.withHttpPort(port)))
        .recover(
            unknownOrTaken ->
                serve(network)
                    .compose(url -> bus.vertx().executeBlocking(() -> remember(url, file), false)));
  }

  private Future<String> serve(Network network) {
    return bus.tls().serveHttp(bus.vertx(), network, this::accessOf, this::handle);
  }

  private static String remember(String url, Path file) {
    try {
      Disk.replace(file, StringUtils.substringAfterLast(url, ':').getBytes(UTF_8));
    } catch (IOException e) {
      // The node must start on a full disk too, so that it can report the problem and make room.
      LOG.warn("the node will have another port at its next start: {}", IoErrors.describe(e));
    }
    return url;
  }

  /** While the node starts or stops, every request is answered with "try again". */
  void setReady(boolean ready) {
    this.ready = ready;
  }

  private Access accessOf(HttpServerRequest request) {
    if (request.uri().equals(HEALTH)) {
      return Access.PROBE;
    }
    boolean proved =
        request.uri().startsWith(ShareService.PATH)
            ? share.admits(request)
            : isSigned(request, ROUTE.matcher(request.uri()));
    return proved ? Access.PROVED : Access.NONE;
  }

  private boolean isSigned(HttpServerRequest request, Matcher route) {
    String signature = requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), "");
    return route.matches()
        && bus.key().verifiesText(ClusterKey.Purpose.CONTAINER_ACCESS, route.group(1), signature);
  }

  private void handle(HttpServerRequest request) {
    request.response().putHeader(Headers.CLOCK, Long.toString(System.currentTimeMillis()));
    if (!ready) {
      request
          .response()
          .setStatusCode(503)
          .putHeader(HttpHeaders.RETRY_AFTER, "1")
          .end("the node is starting or stopping; try again\n");
      return;
    }
    if (request.uri().startsWith(ShareService.PATH)) {
      share.serve(request);
      return;
    }
    if (request.uri().equals(HEALTH)) {
      request.response().end();
      return;
    }
    Matcher route = ROUTE.matcher(request.uri());
    if (!isSigned(request, route)) {
      request.response().setStatusCode(401).end();
      return;
    }
    ContainerId container = ContainerId.parse(route.group(1)).orElseThrow();
    if (request.uri().endsWith("/exec")) {
      openSession(request, container);
    } else if (request.path().endsWith("/stdin")) {
      writeStdin(request, container);
    } else if (route.group(2) == null) {
      request
          .body()
          .onSuccess(
              body ->
                  handleInstanceRequest(
                      request.response(),
                      container,
                      Codec.decode(body.getBytes(), InstanceRequest.class)));
    } else {
      LogFile log =
          folder.log(
              AppId.parse(route.group(3)).orElseThrow(),
              container,
              LogStream.parse(route.group(2)).orElseThrow());
      sendLog(
          request.response(),
          log,
          Long.parseLong(route.group(4)),
          Integer.parseInt(route.group(5)),
          Long.parseLong(route.group(6)));
    }
  }

  private void openSession(HttpServerRequest request, ContainerId container) {
    request.pause();
    Future.succeededFuture(container)
        .compose(requests.get()::openSession)
        .onSuccess(
            session ->
                Future.succeededFuture(request)
                    .compose(HttpServerRequest::toWebSocket)
                    .map(socket -> new ExecSocket(bus.vertx(), socket))
                    .onComplete(session::serve, gone -> session.close()))
        .onFailure(
            cause ->
                request
                    .resume()
                    .response()
                    .setStatusCode(409)
                    .end(Buffer.buffer(Codec.encode(Problem.of(IoErrors.asRefusal(cause))))));
  }

  private void writeStdin(HttpServerRequest request, ContainerId container) {
    request
        .body()
        .map(
            body ->
                new StdinWrite(
                    Integer.parseInt(request.getParam("attempt")),
                    Long.parseLong(request.getParam("offset")),
                    new Blob(body.getBytes()),
                    StdinWrite.Next.parse(request.getParam("next"))))
        .compose(write -> stdin.write(container, write))
        .onComplete(
            report -> request.response().end(Buffer.buffer(Codec.encode(report))),
            broken -> request.response().setStatusCode(400).end());
  }

  private void handleInstanceRequest(
      HttpServerResponse response, ContainerId container, InstanceRequest instanceRequest) {
    InstanceReplyStream reply = new InstanceReplyStream(bus.vertx(), response, instanceRequest);
    try {
      Runnable end = requests.get().handle(container, instanceRequest, reply);
      response.endHandler(ended -> end.run()).closeHandler(gone -> end.run());
    } catch (Refusal refusal) {
      reply.onReply(InstanceReply.of(refusal));
    }
  }

  private void sendLog(
      HttpServerResponse response, LogFile log, long offset, int limit, long printed) {
    bus.vertx()
        .executeBlocking(
            () -> {
              log.markPrinted(printed);
              return log.read(offset, limit);
            },
            false)
        .onComplete(
            chunk ->
                response
                    .putHeader(Headers.LOG_OFFSET, Long.toString(chunk.offset()))
                    .putHeader(Headers.LOG_LENGTH, Long.toString(chunk.logLength()))
                    .end(Buffer.buffer(chunk.bytes())),
            cause ->
                response.setStatusCode(cause instanceof NoSuchFileException ? 404 : 503).end());
  }
}
