package io.weft.proxy;

import static io.weft.protocol.traffic.ProxyTraffic.NO_VERSION;
import static io.weft.proxy.TestProxy.AMPLE;
import static io.weft.proxy.TestProxy.LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.api.Expose;
import io.weft.protocol.traffic.Traffic;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Requests and connections for a service that scales to zero, while it has no instance. */
class HoldingTest {
  @RegisterExtension final TestProxy proxy = new TestProxy();

  @BeforeEach
  void scaleToZero() {
    proxy.wakeTime = LONG;
  }

  private ContainerId echo(String service) {
    return proxy.serve(
        service, request -> request.body().onSuccess(body -> request.response().end(">" + body)));
  }

  @Test
  void heldRequestsAreReportedAndReachTheFirstInstanceWithTheirBodies() throws IOException {
    proxy.http();
    String large = "x".repeat(50_000);
    Wire get = proxy.connect().get("/");
    Wire post = proxy.connect().post(large);
    proxy.awaitHeld("web", 2);

    echo("web");

    assertThat(get.answer()).isEqualTo("200 >");
    assertThat(post.answer()).isEqualTo("200 >" + large);
    assertThat(proxy.total(1).requests()).isEqualTo(2);
    assertThat(proxy.total(NO_VERSION).requests()).isZero();
    proxy.awaitHeld("web", 0);
  }

  @Test
  void aWebSocketsUpgradeIsHeld() throws IOException {
    Wire client = proxy.http().connect();
    client.sendHead("GET / HTTP/1.1", "Host: h", "Connection: upgrade", "Upgrade: websocket");
    proxy.awaitHeld("web", 1);

    Wire instance = proxy.server().request();
    instance.sendHead("HTTP/1.1 101 Switching", "Connection: upgrade", "Upgrade: websocket");

    assertThat(client.head().get(0)).contains("101");
    client.send("frame");
    assertThat(instance.read(5)).isEqualTo("frame");
  }

  @Test
  void aTcpConnectionIsHeldWithItsBytesAndItsHalfClose() throws IOException {
    proxy.tcp();
    Wire speaking = proxy.connect().send("hello");
    speaking.socket.shutdownOutput();
    proxy.awaitHeld("web", 1);
    TestProxy.Server server = proxy.server();
    Wire instance = server.accept();
    instance.send(instance.rest() + " back").close();
    assertThat(speaking.rest()).isEqualTo("hello back");

    proxy.remove(server.id);
    proxy.total(NO_VERSION);
    Wire listening = proxy.connect();
    listening.socket.shutdownOutput();
    proxy.awaitHeld("web", 1);
    instance = proxy.server().accept();
    instance.send(instance.rest() + "greeting").close();
    assertThat(listening.rest()).isEqualTo("greeting");
  }

  @Test
  void aServiceThatDoesNotWakeInTimeIsAnError() throws IOException {
    proxy.wakeTime = Duration.ofMillis(100);

    assertThat(proxy.http().connect().post("x").answer())
        .isEqualTo("503 weft: shop/web did not wake within 100ms");
    assertThat(proxy.tcp().connect().rest()).isEmpty();
    assertThat(proxy.total(NO_VERSION)).returns(2L, Traffic::requests).returns(2L, Traffic::errors);
  }

  @Test
  void oneServiceHoldsOnlyItsShareOfConnectionsAndOfMemory() throws IOException {
    proxy.limits = new Limits(8, 128 << 10, AMPLE, AMPLE, LONG, LONG, LONG, LONG, LONG);
    int other = TestProxy.freePort();
    proxy.http().expose(Expose.http(other, "http"), "other", null);
    proxy.connect().get("/");
    proxy.connect().get("/");
    proxy.awaitHeld("web", 2);

    assertThat(proxy.connect().get("/").head())
        .contains("http/1.1 503 service unavailable", "retry-after: 1");
    Wire upload = proxy.connect(other);
    upload.sendHead("POST / HTTP/1.1", "Host: h", "Content-Length: 1000000");
    assertThat(upload.answer())
        .isEqualTo("503 weft: shop/other is waking, and too many requests wait for it");
    proxy.connect(other).post("small");
    proxy.awaitHeld("other", 1);
  }

  @Test
  void aClientThatLeavesIsForgotten() throws IOException {
    proxy.http();
    int tcp = TestProxy.freePort();
    proxy.expose(Expose.tcp(tcp, "http"), "web", null);
    List<Wire> clients =
        List.of(proxy.connect().get("/"), proxy.connect().post("order"), proxy.connect(tcp));
    proxy.awaitHeld("web", 3);

    clients.get(2).socket.setSoLinger(true, 0);
    for (Wire client : clients) {
      client.close();
    }

    proxy.awaitHeld("web", 0);
    assertThat(proxy.total(NO_VERSION).errors()).isZero();
  }

  @Test
  void aRequestWhoseInstanceLeavesDuringTheConnectIsHeldAndNoError() throws IOException {
    // Linux drops the connections that exceed a backlog, so the proxy's connect hangs.
    ServerSocket full = proxy.keep(new ServerSocket(0, 1, TestProxy.LOOPBACK));
    proxy.keep(new Socket(TestProxy.LOOPBACK, full.getLocalPort()));
    proxy.keep(new Socket(TestProxy.LOOPBACK, full.getLocalPort()));
    ContainerId sleepy = proxy.http().addInstance("web", full.getLocalPort());
    Wire client = proxy.connect().post("order");
    proxy.awaitOpen("web", 1, 1);

    proxy.remove(sleepy);
    full.close();
    proxy.awaitHeld("web", 1);
    echo("web");

    assertThat(client.answer()).isEqualTo("200 >order");
    assertThat(proxy.total(1).errors()).isZero();
  }

  @Test
  void requestsOutlastTheDeathOfTheOnlyInstance() throws IOException {
    TestProxy.Server dying = proxy.http().server();
    Wire running = proxy.connect().get("/");
    Wire served = dying.request();
    dying.socket.close();
    served.close();
    Wire later = proxy.connect().post("order");
    proxy.awaitHeld("web", 2);

    proxy.remove(dying.id);
    echo("web");

    assertThat(running.answer()).isEqualTo("200 >");
    assertThat(later.answer()).isEqualTo("200 >order");
    assertThat(proxy.total(1).errors()).isEqualTo(2);
  }

  @Test
  void anInstanceThatListensLateGetsTheRequestWithoutAnUpdate() throws IOException {
    int late = TestProxy.freePort();
    proxy.http().addInstance("web", late);
    Wire client = proxy.connect().get("/");
    proxy.awaitHeld("web", 1);

    Wire instance =
        proxy.keep(new Wire(proxy.keep(new ServerSocket(late, 1, TestProxy.LOOPBACK)).accept()));
    instance.head();
    instance.reply("late");

    assertThat(client.answer()).isEqualTo("200 late");
  }

  @Test
  void aHeldRequestFollowsItsRouteAndEndsWithIt() throws IOException {
    Wire client = proxy.http().connect().get("/");
    proxy.awaitHeld("web", 1);
    Expose expose = Expose.http(proxy.port, "http");

    proxy.expose(expose, "next", null);
    proxy.awaitHeld("next", 1);
    proxy.update(List.of(), List.of(expose.address()), List.of(), List.of());

    assertThat(client.answer()).isEqualTo("503 weft: shop/next has no instance that is ready");
  }
}
