package io.weft.rm.hazelcast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.hazelcast.config.Config;
import com.hazelcast.core.Hazelcast;
import io.weft.cluster.bus.BusPort;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.bus.LookupClient;
import io.weft.cluster.host.Network;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.handshake.KeyHandshake;
import io.weft.protocol.session.Frame;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Real Hazelcast members on loopback, behind their member ports. */
class MemberPortTest {
  private static final ClusterKey KEY = new ClusterKey(new byte[32]);
  private static final ClusterKey OTHER_KEY = new ClusterKey("x".repeat(32).getBytes(UTF_8));

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final InetSocketAddress first = freeAddress();
  private final ControlBus rm1 = start("rm1", first, KEY);

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  @Test
  void aMemberWithTheKeyJoinsThroughACrowdOfStalledStrangers() throws IOException {
    List<Socket> stalled = new ArrayList<>();
    while (stalled.size() < 600) {
      stalled.add(connect());
    }

    ControlBus rm2 = start("rm2", freeAddress(), KEY);

    await()
        .untilAsserted(
            () ->
                assertThat(lookUp(KEY).endpoints())
                    .containsExactly(rm1.endpoint(), rm2.endpoint()));
    for (Socket stranger : stalled) {
      assertThat(stranger.getInputStream().readAllBytes()).hasSizeLessThanOrEqualTo(21);
    }
  }

  @Test
  void neitherAStockMemberNorOneWithAnotherKeyJoins() throws IOException {
    Config config =
        MemberConfig.of("test", freeAddress().getPort(), List.of(Network.address(first)))
            .setProperty("hazelcast.local.localAddress", Network.LOOPBACK)
            .setProperty("hazelcast.max.join.seconds", "3");

    ControlBus stranger = start("rm2", freeAddress(), OTHER_KEY);

    assertThatThrownBy(() -> opened.push(Hazelcast.newHazelcastInstance(config)::shutdown))
        .hasMessage("Node failed to start!");
    assertThat(stranger.managers()).hasSize(1);
    assertThat(lookUp(KEY).endpoints()).containsExactly(rm1.endpoint());
    assertThatThrownBy(() -> lookUp(OTHER_KEY)).hasMessageContaining("the cluster keys differ");
  }

  @Test
  void aHandshakeThatWasMeantForAnotherMemberIsRefused() throws IOException {
    KeyHandshake handshake = BusPort.handshake(KEY);
    String here = Network.LOOPBACK;

    handshake.connect(connect(), MemberPort.audience(here, first.getPort()));
    for (String other :
        List.of(
            MemberPort.audience(here, first.getPort() + 1),
            MemberPort.audience("127.0.0.2", first.getPort()))) {
      assertThatThrownBy(() -> handshake.connect(connect(), other))
          .isInstanceOf(KeyHandshake.WrongKeyException.class);
    }
  }

  @Test
  void aLookupTellsWhetherTheNodeCanBeReached() throws IOException {
    LookupClient client = new LookupClient(KEY);

    assertThat(client.ask(first, new Frame.Lookup(rm1.endpoint())).unreachable()).isFalse();
    assertThat(client.ask(first, new Frame.Lookup(Network.address(freeAddress()))).unreachable())
        .isTrue();
  }

  private Frame.Directory lookUp(ClusterKey key) throws IOException {
    return new LookupClient(key).ask(first, new Frame.Lookup(null));
  }

  private Socket connect() throws IOException {
    Socket socket = Network.connect(first);
    opened.push(socket);
    socket.setSoTimeout(60_000);
    return socket;
  }

  private ControlBus start(String name, InetSocketAddress memberPort, ClusterKey key) {
    Network network =
        new Network(
            Network.LOOPBACK,
            Network.LOOPBACK,
            0,
            0,
            0,
            memberPort.getPort(),
            false,
            Network.DEFAULT_CERTIFICATE_LIFE);
    ControlBus bus =
        ClusteredBus.forResourceManager("test", name, network, key, List.of(first)).control();
    opened.push(() -> bus.vertx().close().await());
    return bus;
  }

  private static InetSocketAddress freeAddress() {
    return InetSocketAddress.createUnresolved(
        Network.LOOPBACK, Network.ANY_LOOPBACK_PORTS.checkPort("memberPort", 0));
  }
}
