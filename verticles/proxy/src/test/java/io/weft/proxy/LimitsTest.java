package io.weft.proxy;

import static io.weft.proxy.TestProxy.AMPLE;
import static io.weft.proxy.TestProxy.LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.weft.api.Expose;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Slow and numerous clients, under limits that are small enough to reach. */
class LimitsTest {
  private static final Duration SHORT = Duration.ofMillis(300);

  private static final String ENDLESS = "Content-Length: 1000000000000";

  @RegisterExtension final TestProxy proxy = new TestProxy();

  private TestProxy.Server serverWithin(
      int connections, long requestBytes, long inputBytes, long stalledBytes) throws IOException {
    proxy.limits =
        new Limits(
            connections, requestBytes, inputBytes, stalledBytes, LONG, LONG, LONG, LONG, LONG);
    return proxy.http().server();
  }

  private Wire.Flood stallADownload(TestProxy.Server server) throws IOException {
    proxy.connect().get("/");
    Wire.Flood flood = server.request().sendHead("HTTP/1.1 200 OK", ENDLESS).flood();
    // The kernel's buffers at the test's two ends hold most of this.
    assertThat(flood.awaitStall()).isLessThan(AMPLE);
    return flood;
  }

  @Test
  void aSenderIsHeldUpUntilItsReceiverReads() throws IOException {
    TestProxy.Server server = proxy.http().server();
    Wire client = proxy.connect().sendHead("PUT / HTTP/1.1", "Host: h", ENDLESS);
    Wire instance = server.request();

    assertThat(client.flood().awaitStall()).isLessThan(AMPLE);
    assertThat(instance.read((int) AMPLE)).hasSize((int) AMPLE);
  }

  @Test
  void pipelinedRequestsAreNotReadAhead() throws IOException {
    TestProxy.Server server = proxy.http().server();
    Wire client = proxy.connect().get("/");
    server.request();

    assertThat(client.flood().awaitStall()).isLessThan(AMPLE);
  }

  @Test
  void theLongestStalledReaderMakesRoomForAnother() throws IOException {
    TestProxy.Server server = serverWithin(9, AMPLE, AMPLE, 4L * Limits.READ_BYTES);
    List<Wire.Flood> floods =
        List.of(stallADownload(server), stallADownload(server), stallADownload(server));

    await().until(() -> floods.stream().anyMatch(flood -> flood.ended().isDone()));
    assertThat(floods).filteredOn(flood -> flood.ended().isDone()).hasSize(1);
    assertThat(floods.get(2).ended()).isNotDone();
  }

  @Test
  void anIdleConnectionMakesRoomForANewOneButABusyOneDoesNot() throws IOException {
    TestProxy.Server server = serverWithin(2, AMPLE, AMPLE, AMPLE);
    Wire busy = proxy.connect().get("/");
    Wire instance = server.request();
    Wire slow = proxy.connect().send("GET / HT");

    proxy.connect().get("/");
    server.request();
    slow.awaitClose();
    assertThat(proxy.connect().rest()).isEmpty();
    instance.reply("done");
    assertThat(busy.answer()).isEqualTo("200 done");
  }

  @Test
  void aPortThatIsFullLeavesRoomOnTheOthers() throws IOException {
    TestProxy.Server server = serverWithin(32, AMPLE, AMPLE, AMPLE);
    int quietPort = TestProxy.freePort();
    proxy.expose(Expose.http(quietPort, "http"), "web", null);
    for (int count = 0; count < 32; count++) {
      proxy.connect().get("/");
      server.request();
    }
    assertThat(proxy.connect().rest()).isEmpty();

    Wire other = proxy.connect(quietPort).get("/");
    server.request().reply("served");
    assertThat(other.answer()).isEqualTo("200 served");
  }

  @Test
  void unfinishedHeadsShareALimit() throws IOException {
    TestProxy.Server server = serverWithin(9, AMPLE, 1500, AMPLE);
    String half = "GET / HTTP/1.1\r\nHost: h\r\nA: " + "a".repeat(1000);
    Wire oldest = proxy.connect().send(half);
    Wire whole = proxy.connect().sendHead(half);
    Wire instance = server.request().reply("whole");
    assertThat(whole.answer()).isEqualTo("200 whole");

    Wire newest = proxy.connect().send(half);
    oldest.awaitClose();
    newest.send("\r\n\r\n");
    instance.head();
    instance.reply("newest");
    assertThat(newest.answer()).isEqualTo("200 newest");
  }

  @Test
  void openRequestsShareALimit() throws IOException {
    TestProxy.Server server = serverWithin(9, 5000, AMPLE, AMPLE);
    Wire first = proxy.connect().get("/");
    Wire instance = server.request();
    Wire second = proxy.connect();
    assertThat(second.get("/").answer())
        .isEqualTo("503 weft: the proxy has too many open requests");

    instance.reply("1");
    first.answer();
    second.get("/");
    instance.head();
    instance.reply("2");
    assertThat(second.answer()).isEqualTo("200 2");
  }

  @Test
  void everyWaitOverHttpEnds() throws IOException {
    proxy.limits =
        new Limits(9, AMPLE, AMPLE, AMPLE, Duration.ofSeconds(1), SHORT, SHORT, LONG, LONG);
    TestProxy.Server server = proxy.http().server();
    Wire slowHead = proxy.connect().send("GET / HT");
    Wire slowBody = proxy.connect().sendHead("PUT / HTTP/1.1", "Host: h", ENDLESS);
    server.request();
    Wire unanswered = proxy.connect().get("/");
    server.request();

    assertThat(stallADownload(server).ended()).succeedsWithin(Duration.ofSeconds(10));
    assertThat(slowBody.answer()).startsWith("408 ");
    assertThat(unanswered.answer()).isEqualTo("504 weft: an instance of shop/web took too long");
    assertThat(slowHead.rest()).isEmpty();
  }

  @Test
  void theProxyClosesAnIdleConnectionBeforeAServerWould() throws IOException {
    proxy.limits = Limits.forHeap(100 << 20);
    TestProxy.Server server = proxy.http().server();
    proxy.connect().get("/");

    assertThat(server.request().reply("").rest()).isEmpty();
    assertThat(proxy.limits.keep()).isLessThan(Duration.ofSeconds(2));
  }

  @Test
  void theAmountsFollowTheHeap() {
    // A JVM reports a little less than it was given.
    assertThat(Limits.forHeap(96 << 20).connections()).isEqualTo(4096);
    assertThat(Limits.forHeap(200 << 20).stalledBytes()).isEqualTo(32 << 20);
    assertThat(Limits.forHeap(48 << 20).inputBytes()).isEqualTo(3 << 20);
  }

  @Test
  void everyWaitOverTcpEnds() throws IOException {
    proxy.limits = new Limits(9, AMPLE, AMPLE, AMPLE, LONG, LONG, SHORT, SHORT, LONG);
    assertThat(proxy.tcp().connect().rest()).isEmpty();

    TestProxy.Server server = proxy.server();
    Wire halfClosed = proxy.connect();
    halfClosed.socket.shutdownOutput();
    assertThat(server.accept().rest()).isEmpty();
    assertThat(halfClosed.rest()).isEmpty();
  }
}
