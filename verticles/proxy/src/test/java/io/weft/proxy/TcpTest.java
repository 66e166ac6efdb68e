package io.weft.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Plain TCP, and the ports themselves. */
class TcpTest {
  @RegisterExtension final TestProxy proxy = new TestProxy();

  @Test
  void aHalfCloseIsPassedOnInEitherDirection() throws IOException {
    TestProxy.Server server = proxy.tcp().server();
    String large = "x".repeat(3 << 20);
    for (boolean clientFirst : List.of(true, false)) {
      Wire client = proxy.connect();
      Wire instance = server.accept();
      Wire first = clientFirst ? client : instance;
      Wire second = clientFirst ? instance : client;

      first.send("question").socket.shutdownOutput();
      assertThat(second.rest()).isEqualTo("question");
      proxy.vertx.executeBlocking(
          () -> {
            second.send(large).close();
            return null;
          });
      assertThat(first.rest()).hasSameSizeAs(large);
    }
    await().until(() -> proxy.remove(server.id).busy().isEmpty());
  }

  @Test
  void aConnectionWaitsForAnInstanceThatTakesIt() throws IOException {
    Wire client = proxy.tcp().connect().send("early");
    client.socket.shutdownOutput();
    proxy.addInstance("web", TestProxy.freePort());
    Wire instance = proxy.server().accept();

    assertThat(instance.rest()).isEqualTo("early");
    instance.send("late").close();
    assertThat(client.rest()).isEqualTo("late");
  }

  @Test
  void aTunnelKeepsARemovedInstanceBusyOnlyBrieflyAndStaysOpen() throws IOException {
    TestProxy.Server server = proxy.tcp().server();
    Wire client = proxy.connect();
    Wire instance = server.accept().send("a");
    assertThat(client.read(1)).isEqualTo("a");

    assertThat(proxy.remove(server.id).busy()).containsExactly(server.id);
    await().until(() -> proxy.status().busy().isEmpty());
    instance.send("b").close();
    assertThat(client.rest()).isEqualTo("b");
  }

  @Test
  void aResetEndsTheOtherSide() throws IOException {
    TestProxy.Server server = proxy.tcp().server();
    Wire client = proxy.connect();
    Wire instance = server.accept();
    client.socket.setSoLinger(true, 0);
    client.close();

    assertThat(instance.flood().ended()).succeedsWithin(Duration.ofSeconds(10));
  }

  @Test
  void aPortThatIsTakenIsAProblemUntilItIsFree() throws IOException {
    ServerSocket other = proxy.keep(new ServerSocket(proxy.port, 1, TestProxy.LOOPBACK));
    assertThat(proxy.http().status().problems().get(proxy.port))
        .startsWith("cannot listen on 127.0.0.1:" + proxy.port + ": ");

    other.close();
    await().until(() -> proxy.status().problems().isEmpty());
    assertThat(proxy.connect().get("/").answer()).startsWith("503 ");
  }

  @Test
  void aPortChangesItsProtocolAndClosesWithItsLastRoute() throws IOException {
    TestProxy.Server server = proxy.http().server();
    Wire old = proxy.connect().get("/");
    server.request().reply("");
    old.answer();

    assertThat(proxy.tcp().status().problems()).isEmpty();
    assertThat(old.rest()).isEmpty();
    proxy.connect().send("raw");
    assertThat(server.accept().read(3)).isEqualTo("raw");

    proxy.update(List.of(), List.of("*:" + proxy.port), List.of(), List.of());
    await().untilAsserted(() -> assertThatThrownBy(proxy::connect).isInstanceOf(IOException.class));
  }
}
