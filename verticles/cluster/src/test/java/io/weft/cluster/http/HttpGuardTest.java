package io.weft.cluster.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.junit5.VertxExtension;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server with TLS, whose requests name their own access in their path. */
@ExtendWith(VertxExtension.class)
class HttpGuardTest {
  private static final int FILE_BYTES = 1 << 20;

  /** Shorter than the guard's deadline, so a connection that ends was closed for another reason. */
  private static final Duration SOON = ConnectionGuard.DEADLINE.dividedBy(2);

  private final List<Socket> sockets = new ArrayList<>();
  private final AtomicInteger routed = new AtomicInteger();
  private SSLContext client;
  private Path file;
  private int port;

  @BeforeEach
  void serve(Vertx vertx, @TempDir Path folder) throws Exception {
    file = Files.write(folder.resolve("file"), new byte[FILE_BYTES]);
    Network network =
        new Network(
            Network.LOOPBACK, Network.LOOPBACK, 0, 0, 0, 0, true, Network.DEFAULT_CERTIFICATE_LIFE);
    Tls tls = Tls.of(network, new ClusterKey(new byte[32]));
    String url =
        tls.serveHttp(
                vertx,
                network,
                request -> Access.valueOf(request.path().substring(1)),
                this::answer)
            .await();
    port = URI.create(url).getPort();
    client = SSLContext.getInstance("TLS");
    client.init(
        null,
        new PemTrustOptions()
            .addCertValue(Buffer.buffer(tls.authority().orElseThrow()))
            .getTrustManagerFactory(vertx)
            .getTrustManagers(),
        null);
  }

  @AfterEach
  void closeSockets() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
  void aFirstRequestWithATokenMayHaveAnyBodyAndGetAFile(String protocol) throws IOException {
    SSLSocket socket = secure();
    socket.setEnabledProtocols(new String[] {protocol});
    send(socket, head("PROVED", "Content-Length: 4000000\r\n") + "\n".repeat(4_000_000));

    assertThat(reply(socket)).startsWith("HTTP/1.1 200").endsWith("https 4000000");
    send(socket, head("PROVED?file", ""));
    assertThat(reply(socket)).hasSizeGreaterThan(FILE_BYTES);
  }

  @Test
  void stalledHandshakesPushOutOnlyEachOther() throws IOException {
    Socket proved = secure();
    assertThat(ask(proved, "PROVED")).startsWith("HTTP/1.1 200");
    Socket neighbour = plain("127.0.0.2");
    Socket oldest = plain(Network.LOOPBACK);

    for (int stalled = HttpGuard.maxUnproven(); stalled > 0; stalled--) {
      send(plain(Network.LOOPBACK), "\026\003\001");
    }

    assertThat(isClosed(oldest)).isTrue();
    assertThat(
            List.of(ask(proved, "PROVED"), ask(secure(), "PROVED"), ask(over(neighbour), "PROVED")))
        .allMatch(reply -> reply.startsWith("HTTP/1.1 200"));
  }

  @Test
  void beyondItsRateARefusalIs429AndAllElseIsStillAnswered() throws IOException {
    for (String kind : List.of("PROBE", "OPEN")) {
      Socket socket = secure();
      await()
          .pollInterval(Duration.ofNanos(1))
          .until(
              () -> {
                long start = System.nanoTime();
                assertThat(ask(socket, kind)).startsWith("HTTP/1.1 200");
                return routed.get() > 200 && System.nanoTime() - start > 100_000_000;
              });
      routed.set(0);
    }
    Socket socket = secure();
    await()
        .pollInterval(Duration.ofNanos(1))
        .until(() -> ask(socket, "NONE").contains("THROTTLED"));

    assertThat(ask(socket, "PROVED")).as("through the same proxy").startsWith("HTTP/1.1 200");
    assertThat(ask(over(plain("127.0.0.2")), "NONE")).doesNotContain("THROTTLED");
  }

  @Test
  void aPipelinedFloodIsCutOff() throws IOException {
    Socket socket = secure();
    send(socket, head("NONE", "").repeat(2000));

    assertThat(isClosed(socket)).isTrue();
    assertThat(routed.get()).isLessThan(1000);
  }

  @Test
  void aRefusedUploadStillGetsItsAnswer() throws IOException {
    Socket socket = secure();
    send(socket, head("NONE", "Content-Length: 1000000\r\n") + "x".repeat(1_000_000));

    assertThat(reply(socket)).startsWith("HTTP/1.1 401").contains("connection: close");
  }

  @Test
  void rubbishAndEndlessHeadsAreClosed() throws IOException {
    Socket noTls = plain(Network.LOOPBACK);
    send(noTls, head("PROVED", ""));
    Socket noHttp = secure();
    send(noHttp, "\0\1\2 rubbish\r\n\r\n");
    Socket manyLines = secure();
    send(manyLines, "GET /NONE HTTP/1.1\r\n" + "a: b\r\n".repeat(ConnectionGuard.MAX_LINES + 1));

    assertThat(List.of(isClosed(noTls), isClosed(noHttp), isClosed(manyLines))).containsOnly(true);
    assertThat(routed).hasValue(0);
  }

  @Test
  void aClientCannotMakeTheServerShakeHandsAgain() throws IOException {
    SSLSocket socket = secure();
    socket.setEnabledProtocols(new String[] {"TLSv1.2"});
    assertThat(ask(socket, "PROBE")).startsWith("HTTP/1.1 200");

    socket.startHandshake();

    assertThat(isClosed(socket)).isTrue();
  }

  @Test
  @Tag("slow")
  void onlyATokenKeepsAConnectionPastTheDeadline() throws IOException {
    Socket proved = secure();
    ask(proved, "PROVED");
    Socket proxy = secure();
    ask(proxy, "PROVED");
    send(proxy, head("OPEN", "Content-Length: 9\r\n"));
    Socket slowHead = secure();
    send(slowHead, "GET /PROVED HTTP/1.1\r\n");

    for (Socket socket : List.of(plain(Network.LOOPBACK), proxy, slowHead)) {
      socket.setSoTimeout((int) ConnectionGuard.DEADLINE.plus(SOON).toMillis());
      assertThat(isClosed(socket)).isTrue();
    }
    assertThat(ask(proved, "PROVED")).startsWith("HTTP/1.1 200");
  }

  private void answer(HttpServerRequest request) {
    routed.incrementAndGet();
    if (request.query() != null) {
      request.response().sendFile(file.toString());
    } else if (request.path().equals("/NONE")) {
      request.response().setStatusCode(401).end();
    } else {
      request
          .resume()
          .body()
          .onSuccess(body -> request.response().end(request.scheme() + " " + body.length()));
    }
  }

  private Socket plain(String from) throws IOException {
    Socket socket = new Socket(Network.LOOPBACK, port, InetAddress.getByName(from), 0);
    socket.setSoTimeout((int) SOON.toMillis());
    sockets.add(socket);
    return socket;
  }

  private SSLSocket secure() throws IOException {
    return over(plain(Network.LOOPBACK));
  }

  private SSLSocket over(Socket socket) throws IOException {
    return (SSLSocket) client.getSocketFactory().createSocket(socket, Network.LOOPBACK, port, true);
  }

  private static String head(String path, String headers) {
    return "POST /" + path + " HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\n";
  }

  private static void send(Socket socket, String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
  }

  private static String ask(Socket socket, String path) throws IOException {
    send(socket, head(path, ""));
    return reply(socket);
  }

  private static String reply(Socket socket) throws IOException {
    InputStream in = socket.getInputStream();
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      int next = in.read();
      assertThat(next).as("the byte after '%s'", head).isNotNegative();
      head.append((char) next);
    }
    int length = Integer.parseInt(head.toString().replaceFirst("(?s).*length: (\\d+).*", "$1"));
    return head + new String(in.readNBytes(length), ISO_8859_1);
  }

  /** Whether the connection ends before the socket's timeout. */
  private static boolean isClosed(Socket socket) throws IOException {
    try {
      socket.getInputStream().readAllBytes();
      return true;
    } catch (SocketTimeoutException e) {
      return false;
    } catch (SocketException | SSLException reset) {
      return true;
    }
  }
}
