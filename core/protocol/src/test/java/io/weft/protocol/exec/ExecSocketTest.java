package io.weft.protocol.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.WebSocket;
import io.vertx.core.http.WebSocketClient;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One end of a hop, against peers that are idle, silent or wrong. */
class ExecSocketTest {

  private static final Duration PING_INTERVAL = Duration.ofMillis(100);
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final Vertx vertx = Vertx.vertx();
  private final WebSocketClient client = vertx.createWebSocketClient();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private int port;

  @BeforeEach
  void listen() {
    port =
        vertx
            .createHttpServer(ExecSocket.limit(new HttpServerOptions()))
            .webSocketHandler(
                accepted -> {
                  ExecSocket socket = new ExecSocket(vertx, accepted, PING_INTERVAL);
                  socket.onFrame(ExecFrame::request);
                  socket.closed().onComplete(done -> closed.complete(null));
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
  }

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void aPeerThatOnlyAnswersPingsStays() throws InterruptedException {
    CountDownLatch pings = new CountDownLatch(15);

    connect().frameHandler(ping -> pings.countDown());

    assertThat(pings.await(TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();
    assertThat(closed).isNotDone();
  }

  @Test
  void aPeerThatHasGoneSilentIsDropped() throws IOException {
    try (Socket silent = new Socket("127.0.0.1", port)) {
      String handshake =
          "GET / HTTP/1.1\nHost: a\nConnection: Upgrade\nUpgrade: websocket\n"
              + "Sec-WebSocket-Version: 13\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\n\n";
      silent.getOutputStream().write(handshake.replace("\n", "\r\n").getBytes(UTF_8));

      assertThat(closed).succeedsWithin(TIMEOUT);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                  | needs a type
          ?                                   | no frame has the type 63
          C1                                  | CREDIT cannot hold 1 bytes
          0input                              | begins with a frame of the type START
          S{}                                 | one or more words
          S{"command": ["a\\u0000uid=0"]}      | without NUL
          S{"command": ["a"], "terminal": {}} | a terminal needs a size
          """)
  void aBadFrameIsAnsweredWithItsFaultAndAClose(String message, String fault) {
    CompletableFuture<String> answer = new CompletableFuture<>();

    connect()
        .binaryMessageHandler(reply -> answer.complete(reply.toString()))
        .writeBinaryMessage(Buffer.buffer(message));

    assertThat(answer).succeedsWithin(TIMEOUT).asString().startsWith("E").contains(fault);
    assertThat(closed).succeedsWithin(TIMEOUT);
  }

  private WebSocket connect() {
    return client.connect(port, "127.0.0.1", "/").await();
  }
}
