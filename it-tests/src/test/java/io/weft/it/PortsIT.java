package io.weft.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.vertx.core.buffer.Buffer;
import io.weft.it.support.Api;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Listeners;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Echo;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Finds every port of each daemon and of a verticle, and tries it without the key. A new port fails
 * these tests until it is listed, with what it demands.
 */
class PortsIT {
  /** A ping in the format of Vert.x's bus, long enough to fill a handshake's response too. */
  private static final byte[] BUS_PING =
      Buffer.buffer()
          .appendInt(83)
          .appendBytes(new byte[] {2, 1, 0})
          .appendInt(32)
          .appendString("a".repeat(32))
          .appendInt(0)
          .appendInt(32)
          .appendString("s".repeat(32))
          .appendInt(4)
          .getBytes();

  private static final byte[] HTTP_REQUEST =
      "GET /api/v1/apps HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
          .getBytes(ISO_8859_1);

  private enum Demand {
    TOKEN,
    KEY,
    CERTIFICATE,
    NOTHING_KNOWN
  }

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void inWeftDev() throws Exception {
    Needs.linux();
    Running dev = weft.startDev();
    Api api = weft.apiOf(dev, "home/dev/rm");

    assertThat(demandsOf(deployVerticle(api), false)).containsExactly(Demand.KEY);
    assertThat(demandsOf(dev.process().pid(), false)).containsExactly(Demand.TOKEN, Demand.TOKEN);
  }

  @Test
  void amongDaemonsWithoutTls() throws Exception {
    Needs.linux();
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    Running node = cluster.startNode("node1", "");
    node.awaitReady();
    long manager = cluster.api().get("/cluster").at("/resourceManagers/0/pid").asLong();
    List<Long> pids = List.of(manager, node.process().pid(), deployVerticle(cluster.api()));

    assertThat(demandsOf(pids.get(0), false)).containsExactly(Demand.TOKEN, Demand.KEY, Demand.KEY);
    assertThat(demandsOf(pids.get(1), false)).containsExactly(Demand.TOKEN, Demand.KEY);
    assertThat(demandsOf(pids.get(2), false)).containsExactly(Demand.KEY);
    assertWorksBesideStalledPeers(pids);
  }

  @Test
  @Tag("slow")
  void amongDaemonsWithTls() throws Exception {
    Needs.linux();
    weft.run("init", "--host", "127.0.0.1", "--port", "" + Ports.freeRange(3));
    weft.write("home/nm.yaml", Files.readString(weft.path("home/nm.yaml")) + Weft.AS_TESTER);
    weft.stopContainersAfterwards(weft.path("home/nm"));
    Running manager = weft.start("start", "rm", "--config", "home/rm.yaml");
    Running node = weft.start("start", "nm", "--config", "home/nm.yaml");
    manager.awaitReady();
    node.awaitReady();
    weft.deploy("echo", Echo.class, "").exitsWith(0);
    long verticle =
        Processes.workingIn(weft.path("home/nm")).stream()
            .filter(process -> process.info().command().orElse("").endsWith("/java"))
            .findFirst()
            .orElseThrow()
            .pid();
    List<Long> pids = List.of(manager.process().pid(), node.process().pid(), verticle);

    assertThat(demandsOf(pids.get(0), true)).containsExactly(Demand.TOKEN, Demand.KEY, Demand.KEY);
    assertThat(demandsOf(pids.get(1), true)).containsExactly(Demand.TOKEN, Demand.KEY);
    assertThat(demandsOf(pids.get(2), true)).containsExactly(Demand.CERTIFICATE);
    assertWorksBesideStalledPeers(pids);
  }

  private long deployVerticle(Api api) {
    weft.deploy("echo", Echo.class, "").exitsWith(0);
    return api.ready("echo").get(0).get("pid").asLong();
  }

  /** More peers stall at each port than it keeps, while the app gets a second instance. */
  private void assertWorksBesideStalledPeers(List<Long> pids) throws IOException {
    List<Socket> stalled = new ArrayList<>();
    try {
      for (long pid : pids) {
        for (InetSocketAddress port : Listeners.tcp(pid)) {
          for (int count = 0; count < 600; count++) {
            stalled.add(new Socket(port.getAddress(), port.getPort()));
          }
        }
      }
      weft.run("scale", "echo", "2");
      assertThat(weft.run("bus", "request", "echo", "echo", "hello")).contains("hello");
      for (Socket peer : stalled) {
        assertThat(answerOn(peer, new byte[0])).as("%s", peer).isPresent();
      }
    } finally {
      for (Socket peer : stalled) {
        peer.close();
      }
    }
  }

  private static List<Demand> demandsOf(long pid, boolean tls) throws Exception {
    for (InetSocketAddress port : Listeners.udp(pid)) {
      assertOnlyAClient(port);
    }
    List<Demand> demands = new ArrayList<>();
    for (InetSocketAddress port : Listeners.tcp(pid)) {
      demands.add(demandOf(port, tls));
    }
    return demands.stream().sorted().toList();
  }

  /** Netty's DNS client binds a UDP port, for the answers to its own queries. */
  private static void assertOnlyAClient(InetSocketAddress port) throws IOException {
    try (DatagramSocket socket = new DatagramSocket()) {
      socket.setSoTimeout(200);
      socket.send(
          new DatagramPacket(
              BUS_PING, BUS_PING.length, InetAddress.getLoopbackAddress(), port.getPort()));
      assertThatThrownBy(
              () -> socket.receive(new DatagramPacket(new byte[1], 1)), "%s answered", port)
          .isInstanceOf(SocketTimeoutException.class);
    }
  }

  private static Demand demandOf(InetSocketAddress port, boolean tls) throws Exception {
    String plain = answerOf(port, false, HTTP_REQUEST).orElse("");
    if (plain.startsWith("WEFT") && plain.endsWith("\0".repeat(32))) {
      return Demand.KEY;
    }
    if ((tls ? answerOf(port, true, HTTP_REQUEST).orElse("") : plain).startsWith("HTTP/1.1 401")) {
      return Demand.TOKEN;
    }
    return tls && answerOf(port, true, BUS_PING).equals(Optional.of(""))
        ? Demand.CERTIFICATE
        : Demand.NOTHING_KNOWN;
  }

  private static Optional<String> answerOf(InetSocketAddress port, boolean tls, byte[] request)
      throws IOException, GeneralSecurityException {
    SSLContext trustAll = SSLContext.getInstance("TLS");
    trustAll.init(null, InsecureTrustManagerFactory.INSTANCE.getTrustManagers(), null);
    try (Socket socket = tls ? trustAll.getSocketFactory().createSocket() : new Socket()) {
      socket.connect(port);
      return answerOn(socket, request);
    }
  }

  /** All that the server sends until it closes the connection. Nothing, if it leaves that open. */
  private static Optional<String> answerOn(Socket socket, byte[] request) {
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    try {
      socket.setSoTimeout(30_000);
      socket.getOutputStream().write(request);
      socket.getInputStream().transferTo(answer);
    } catch (SocketTimeoutException stillOpen) {
      return Optional.empty();
    } catch (IOException reset) {
      // A server may also close by a reset, or by an alert of TLS.
    }
    return Optional.of(answer.toString(ISO_8859_1));
  }
}
