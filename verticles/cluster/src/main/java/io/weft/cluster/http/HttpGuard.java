package io.weft.cluster.http;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.handler.ssl.SslContext;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.impl.ConnectionBase;
import io.weft.protocol.handshake.UnprovenConnections;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Stands before an HTTP server's routes. A request with a token passes at once, and all else is
 * bounded in number, time, memory and rate. Use it on the server's context.
 *
 * <p>Vert.x shows a connection only after its handshake. So the server listens in plain text, and
 * the guard adds TLS to each connection.
 */
public final class HttpGuard {
  /**
   * The most that an unproven connection holds, with TLS and the requests that it has sent ahead.
   */
  static final int CONNECTION_BYTES = 96 << 10;

  private static final int MIN_UNPROVEN = 256;
  private static final int MAX_UNPROVEN = 4096;
  private static final int MAX_NOT_READING = 64;
  private static final Pattern OPEN_FILES = Pattern.compile("Max open files +(\\d{1,18}) ");

  private final UnprovenConnections unproven;
  private final UnprovenConnections notReading = new UnprovenConnections(MAX_NOT_READING);
  private final Function<HttpServerRequest, Access> accessOf;
  private final Handler<HttpServerRequest> routes;
  private final TokenlessRequests tokenless;
  private final Handshakes handshakes;

  /** {@code accessOf} must answer at once. The routes still check each request themselves. */
  public HttpGuard(
      Vertx vertx,
      int maxUnproven,
      Function<HttpServerRequest, Access> accessOf,
      Handler<HttpServerRequest> routes) {
    this.unproven = new UnprovenConnections(maxUnproven);
    this.accessOf = accessOf;
    this.routes = routes;
    this.tokenless = new TokenlessRequests(vertx, routes);
    this.handshakes = new Handshakes(vertx);
  }

  /** As many connections as a quarter of the heap and of the open files allow. This blocks. */
  public static int maxUnproven() throws IOException {
    Path limits = Path.of("/proc/self/limits");
    Matcher files = OPEN_FILES.matcher(Files.exists(limits) ? Files.readString(limits) : "");
    long fit =
        Math.min(
            Runtime.getRuntime().maxMemory() / CONNECTION_BYTES,
            files.find() ? Long.parseLong(files.group(1)) : Long.MAX_VALUE);
    return (int) Math.max(MIN_UNPROVEN, Math.min(MAX_UNPROVEN, fit / 4));
  }

  /** Whether the connection's latest request has shown a token or a daemon's signature. */
  public static boolean isProved(HttpConnection connection) {
    ConnectionGuard guard = guardOf(connection);
    return guard != null && guard.isProved();
  }

  /** Takes a connection from which nothing has been read. Without a certificate, it has no TLS. */
  public void connected(HttpConnection connection, @Nullable SslContext certificate) {
    Channel channel = ((ConnectionBase) connection).channel();
    String address = connection.remoteAddress().hostAddress();
    ConnectionGuard guard = new ConnectionGuard(channel, address, unproven, notReading);
    channel.pipeline().addFirst(guard);
    if (certificate != null) {
      handshakes.secure(channel, address, certificate);
    }
    guard.awaitProof();
    pauseAccepting(channel);
  }

  public void handle(HttpServerRequest request) {
    ConnectionGuard guard = guardOf(request.connection());
    if (guard == null) {
      return; // The connection has closed.
    }
    Access access = accessOf.apply(request);
    if (access == Access.PROVED) {
      guard.prove();
      routes.handle(request);
      return;
    }
    guard.awaitProof();
    if (hasBody(request)) {
      // The end of a long body is dropped undecoded, and a next request would be dropped with it.
      request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
    }
    tokenless.handle(request, access, guard.address());
  }

  /**
   * Another thread accepts connections, and could queue them faster than the server's thread takes
   * them. So it pauses until this thread has worked off its queue.
   */
  private static void pauseAccepting(Channel channel) {
    ChannelConfig listener = requireNonNull(channel.parent()).config();
    if (listener.isAutoRead()) {
      listener.setAutoRead(false);
      channel.eventLoop().execute(() -> listener.setAutoRead(true));
    }
  }

  private static boolean hasBody(HttpServerRequest request) {
    String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
    return (length != null && !length.equals("0"))
        || request.headers().contains(HttpHeaders.TRANSFER_ENCODING);
  }

  private static @Nullable ConnectionGuard guardOf(HttpConnection connection) {
    return ((ConnectionBase) connection).channel().pipeline().get(ConnectionGuard.class);
  }
}
