package io.weft.rm.hazelcast;

import static org.assertj.core.api.Assertions.assertThat;

import com.hazelcast.config.Config;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Network;
import java.io.Closeable;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class MemberDirectoryTest {
  @Test
  void theBusPortIsHeldUntilHazelcastHasJoinedAndIsThenTheBuses() throws IOException {
    Network free = Network.ANY_LOOPBACK_PORTS;
    try (ServerSocket held = free.holdPort("busPort", 0)) {
      int memberPort = free.checkPort("memberPort", 0);
      Network network =
          new Network(
              free.host(),
              free.host(),
              0,
              held.getLocalPort(),
              0,
              memberPort,
              false,
              free.certificateLife());
      Config config =
          MemberConfig.of(
              "test",
              network,
              free.host(),
              List.of(Network.address(free.host(), memberPort)),
              false);
      List<Boolean> joinedAtRelease = new CopyOnWriteArrayList<>();
      AtomicReference<MemberDirectory> directory = new AtomicReference<>();
      Closeable release =
          () -> {
            joinedAtRelease.add(directory.get().members().size() == 1);
            held.close();
          };
      directory.set(
          new MemberDirectory(config, Network.address(free.host(), network.busPort()), release));
      VertxOptions options = ControlBus.vertxOptions();
      options.getEventBusOptions().setHost(free.host()).setPort(network.busPort());

      Vertx.builder()
          .with(options)
          .withClusterManager(directory.get())
          .buildClustered()
          .await()
          .close()
          .await();

      assertThat(joinedAtRelease).containsExactly(true);
    }
  }
}
