package io.weft.protocol.exec;

import io.netty.channel.Channel;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.WebSocket;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.core.http.WebSocketFrame;
import io.vertx.core.internal.http.WebSocketInternal;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.transport.Channels;
import java.time.Duration;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/**
 * One hop of a session: a WebSocket with a frame in each binary message. Both ends ping, and close
 * the connection once the other has been silent for long. Any thread may send and close. Use the
 * other methods on the socket's context.
 */
public final class ExecSocket {

  private static final Duration PING_INTERVAL = Duration.ofSeconds(3);

  /** Silence is counted in pings and not by the clock, so a pause of this process ends nothing. */
  private static final int MAX_SILENT_PINGS = 10;

  /** Vert.x answers each ping, and the answers pile up for a peer that does not read. */
  private static final int MAX_UNREAD_PONGS = 1000;

  private final WebSocket socket;
  private final Runnable abort;
  private final Promise<Void> closed = Promise.promise();
  private Runnable onRoom = () -> {};
  private boolean paused;
  private boolean failed;
  private int silentPings;
  private int unreadPongs;

  public ExecSocket(Vertx vertx, WebSocket socket) {
    this(vertx, socket, PING_INTERVAL);
  }

  /** For a socket that hides its connection, as a router's does. {@code abort} closes that. */
  public ExecSocket(Vertx vertx, WebSocket socket, Runnable abort) {
    this(vertx, socket, abort, PING_INTERVAL);
  }

  ExecSocket(Vertx vertx, WebSocket socket, Duration pingInterval) {
    this(vertx, socket, () -> Channels.abort(channelOf(socket)), pingInterval);
  }

  private ExecSocket(Vertx vertx, WebSocket socket, Runnable abort, Duration pingInterval) {
    this.socket = socket;
    this.abort = abort;
    socket
        .frameHandler(this::heard)
        .drainHandler(drained -> drained())
        .exceptionHandler(this::broken)
        .closeHandler(closed::tryComplete);
    long timer = vertx.setPeriodic(pingInterval.toMillis(), due -> ping());
    closed.future().onComplete(done -> vertx.cancelTimer(timer));
  }

  /** Bounds a server's messages. Compression would let a small message take much memory. */
  public static HttpServerOptions limit(HttpServerOptions options) {
    return options
        .setMaxWebSocketFrameSize(ExecFrame.MAX_BYTES)
        .setMaxWebSocketMessageSize(ExecFrame.MAX_BYTES)
        .setPerFrameWebSocketCompressionSupported(false)
        .setPerMessageWebSocketCompressionSupported(false);
  }

  /** The options for a client of WebSockets that trusts the same servers as {@code http}. */
  public static WebSocketClientOptions clientOptions(HttpClientOptions http) {
    return new WebSocketClientOptions()
        .setTrustOptions(http.getTrustOptions())
        .setVerifyHost(http.isVerifyHost())
        .setMaxConnections(Integer.MAX_VALUE);
  }

  /**
   * Sets who gets the frames. A bad frame ends the session with an error, and so does an {@link
   * IllegalArgumentException} from the receiver.
   */
  public void onFrame(Consumer<ExecFrame> receiver) {
    if (socket.isClosed()) {
      return;
    }
    socket.textMessageHandler(text -> fail("a session's messages must be binary"));
    socket.binaryMessageHandler(
        message -> {
          try {
            if (!failed) {
              receiver.accept(ExecFrame.decode(message));
            }
          } catch (IllegalArgumentException e) {
            fail(IoErrors.describe(e));
          }
        });
  }

  /** Completes when the connection has closed, for whatever reason. */
  public Future<Void> closed() {
    return closed.future();
  }

  /** A frame for a closed connection is dropped. */
  public void send(ExecFrame frame) {
    socket.writeBinaryMessage(frame.encode());
  }

  /** Sends a frame, and pauses its source for as long as this connection is congested. */
  public void send(ExecFrame frame, Runnable pauseSource, Runnable resumeSource) {
    send(frame);
    if (isCongested()) {
      onRoom = resumeSource;
      pauseSource.run();
    }
  }

  public void pause() {
    paused = true;
    socket.pause();
  }

  public void resume() {
    paused = false;
    socket.resume();
  }

  /** Tells the peer why the session ends, and closes. */
  public void fail(String message) {
    if (!failed) {
      failed = true;
      send(ExecFrame.error(message));
      resume();
      close();
    }
  }

  /** Closes once the peer has read all frames, or has had some seconds for that. */
  public Future<Void> close() {
    return socket.close();
  }

  /** Closes at once, and drops what has not been sent. */
  public void abort() {
    abort.run();
  }

  private static Channel channelOf(WebSocket socket) {
    return ((WebSocketInternal) socket).channelHandlerContext().channel();
  }

  private boolean isCongested() {
    return !socket.isClosed() && socket.writeQueueFull();
  }

  private void broken(Throwable cause) {
    LoggerFactory.getLogger(ExecSocket.class).debug("a session's connection broke", cause);
    abort();
  }

  private void drained() {
    unreadPongs = 0;
    onRoom.run();
  }

  private void heard(WebSocketFrame frame) {
    silentPings = 0;
    if (frame.isPing() && isCongested() && ++unreadPongs > MAX_UNREAD_PONGS) {
      abort();
    }
  }

  /** A paused socket hears nothing. Its peer counts as alive for as long as it reads. */
  private void ping() {
    boolean congested = isCongested();
    if ((!paused || congested) && ++silentPings > MAX_SILENT_PINGS) {
      abort();
    } else if (!congested) {
      socket.writePing(Buffer.buffer());
    }
  }
}
