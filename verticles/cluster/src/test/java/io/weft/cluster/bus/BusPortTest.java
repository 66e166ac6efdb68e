package io.weft.cluster.bus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetServer;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clustered buses on loopback. The messages are not signed, so only the handshake guards them. */
class BusPortTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);

  private record Daemon(Vertx vertx, String endpoint) {
    /** Unlike a request, a write fails as soon as its connection does. */
    void tell(Daemon other) {
      vertx.eventBus().sender("echo@" + other.endpoint).write("hello").await();
    }

    Object ask(Daemon other) {
      return vertx.eventBus().request("echo@" + other.endpoint, "hello").await().body();
    }
  }

  private final List<Vertx> started = new ArrayList<>();
  private final List<Object> received = new CopyOnWriteArrayList<>();

  @AfterEach
  void closeAll() {
    started.forEach(vertx -> vertx.close().await());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyADaemonWithTheKeyDeliversAMessage(boolean tls) throws IOException {
    Daemon server = start(KEY, tls);
    Daemon stranger = start(new ClusterKey("x".repeat(32).getBytes(UTF_8)), tls);

    assertThatThrownBy(() -> stranger.tell(server)).hasMessageContaining("another key");
    assertThat(received).isEmpty();
    assertThat(start(KEY, tls).ask(server)).isEqualTo("hello");
  }

  @Test
  void nothingIsSentToAServerThatCannotProveTheKey() throws IOException {
    Daemon client = start(KEY, false);
    Buffer heard = Buffer.buffer();
    Promise<Void> closed = Promise.promise();
    NetServer impostor =
        client
            .vertx
            .createNetServer()
            .connectHandler(
                socket -> {
                  socket.handler(bytes -> socket.write(heard.appendBuffer(bytes).copy()));
                  socket.closeHandler(closed::complete).write("WEFT\1" + "n".repeat(16));
                })
            .listen(0, Network.LOOPBACK)
            .await();

    assertThatThrownBy(() -> client.tell(new Daemon(null, "127.0.0.1:" + impostor.actualPort())))
        .hasMessageContaining("another key");
    closed.future().await();
    assertThat(heard.length()).as("the response alone").isEqualTo(48);
  }

  @Test
  void otherSocketsOfTheSameVertxAreLeftAlone() throws IOException {
    Vertx vertx = start(KEY, false).vertx;
    int port =
        vertx
            .createNetServer()
            .connectHandler(socket -> socket.write("plain"))
            .listen(0, Network.LOOPBACK)
            .await()
            .actualPort();
    Promise<Buffer> first = Promise.promise();
    NetClient client = vertx.createNetClient();

    vertx.runOnContext(
        now ->
            client
                .connect(port, Network.LOOPBACK)
                .onComplete(socket -> socket.handler(first::complete), first::fail));

    assertThat(first.future().await()).hasToString("plain");
    client.close().await();
  }

  @Test
  void rubbishGetsOnlyTheChallengeAndARefusal() throws IOException {
    try (Socket socket = Network.connect(Network.parseAddress(start(KEY, false).endpoint))) {
      socket.getOutputStream().write(new byte[48]);

      assertThat(socket.getInputStream().readAllBytes()).hasSize(21 + 32).endsWith(new byte[32]);
    }
  }

  private Daemon start(ClusterKey key, boolean tls) throws IOException {
    Network network =
        new Network(
            Network.LOOPBACK, Network.LOOPBACK, 0, 0, 0, 0, tls, Network.DEFAULT_CERTIFICATE_LIFE);
    BusPort port = new BusPort(network);
    Vertx vertx =
        port.start(
            ControlBus.vertxOptions(),
            key,
            Tls.of(network, key),
            new NodeClusterManager(port.endpoint()));
    started.add(vertx);
    vertx
        .eventBus()
        .consumer(
            "echo@" + port.endpoint(),
            message -> {
              received.add(message.body());
              message.reply(message.body());
            })
        .completion()
        .await();
    return new Daemon(vertx, port.endpoint());
  }
}
