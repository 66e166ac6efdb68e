package io.weft.proxy;

import static io.weft.protocol.traffic.ProxyTraffic.NO_VERSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.traffic.Traffic;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What counts as a request, an error and a connection, and against which version. */
class MeasuringTest {
  @RegisterExtension final TestProxy proxy = new TestProxy().http();

  private String counts(int version) {
    Traffic total = proxy.total(version);
    long answers = total.latencies().counts().stream().mapToLong(Long::longValue).sum();
    return "%d requests, %d errors, %d connections, %d answers"
        .formatted(total.requests(), total.errors(), total.connections(), answers);
  }

  @Test
  void onlyA5xxIsAnErrorAndARequestWithoutAnInstanceHasNoVersion() throws IOException {
    Wire client = proxy.connect();
    client.get("/").answer();
    proxy.serve(
        "web",
        request ->
            request.response().setStatusCode(Integer.parseInt(request.path().substring(1))).end());
    for (String path : new String[] {"/200", "/404", "/500", "/503"}) {
      client.get(path).answer();
    }

    assertThat(counts(1)).isEqualTo("4 requests, 2 errors, 0 connections, 4 answers");
    assertThat(counts(NO_VERSION)).isEqualTo("1 requests, 1 errors, 0 connections, 0 answers");
  }

  @Test
  void aFailedAttemptCountsAgainstItsVersionThoughTheRepeatSucceeds() throws IOException {
    proxy.addInstance("web", TestProxy.freePort());
    proxy.version = 2;
    TestProxy.Server dropping = proxy.server();
    proxy.version = 3;
    proxy.serve("web", request -> request.response().end("ok"));

    Wire client = proxy.connect().get("/");
    dropping.request().close();

    assertThat(client.answer()).isEqualTo("200 ok");
    assertThat(counts(1)).isEqualTo("1 requests, 1 errors, 0 connections, 0 answers");
    assertThat(counts(2)).isEqualTo("1 requests, 1 errors, 0 connections, 0 answers");
    assertThat(counts(3)).isEqualTo("1 requests, 0 errors, 0 connections, 1 answers");
    assertThat(proxy.total(NO_VERSION)).isEqualTo(Traffic.NONE);
  }

  @Test
  void aStaleConnectionAndAClientThatLeavesAreNoErrorsButABrokenReplyIs() throws IOException {
    TestProxy.Server server = proxy.server();
    Wire client = proxy.connect().get("/");
    Wire kept = server.request().reply("1");
    client.answer();
    client.get("/");
    kept.head();
    kept.close();
    kept = server.request();
    client.close();
    kept.awaitClose();
    assertThat(counts(1)).isEqualTo("2 requests, 0 errors, 0 connections, 1 answers");

    client = proxy.connect().get("/");
    server.request().sendHead("HTTP/1.1 200 OK", "Content-Length: 9").close();
    client.awaitClose();
    assertThat(counts(1)).isEqualTo("3 requests, 1 errors, 0 connections, 2 answers");
  }

  @Test
  void aDownloadsLatencyIsKnownAtItsHeadAndAnIdleConnectionIsNotOpen() throws IOException {
    TestProxy.Server server = proxy.server();
    Wire client = proxy.connect().get("/");
    Wire instance = server.request().sendHead("HTTP/1.1 200 OK", "Content-Length: 1");
    client.head();
    assertThat(counts(1)).isEqualTo("0 requests, 0 errors, 0 connections, 1 answers");
    proxy.awaitOpen("web", 1, 1);

    instance.send("x");
    client.read(1);
    assertThat(counts(1)).isEqualTo("1 requests, 0 errors, 0 connections, 1 answers");
    proxy.awaitOpen("web", 1, 0);
  }

  @Test
  void webSocketsAndTcpConnectionsAreOpenUntilTheyClose() throws IOException {
    TestProxy.Server server = proxy.server();
    Wire socket = proxy.connect();
    socket.sendHead("GET / HTTP/1.1", "Host: h", "Connection: upgrade", "Upgrade: websocket");
    Wire upgraded = server.request();
    upgraded.sendHead("HTTP/1.1 101 Switching", "Connection: upgrade", "Upgrade: websocket");
    socket.head();
    Wire plain = proxy.tcp().connect();
    Wire accepted = server.accept().send("x");
    plain.read(1);

    assertThat(counts(1)).isEqualTo("1 requests, 0 errors, 2 connections, 1 answers");
    proxy.awaitOpen("web", 1, 2);
    plain.close();
    accepted.close();
    proxy.awaitOpen("web", 1, 1);
  }
}
