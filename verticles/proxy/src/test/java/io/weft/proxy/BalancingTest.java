package io.weft.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.weft.api.ContainerId;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which instance gets a request, when a request is repeated, and how an instance leaves. */
class BalancingTest {
  @RegisterExtension final TestProxy proxy = new TestProxy().http();

  private ContainerId serve(String name) {
    return proxy.serve(
        "web", request -> request.body().onSuccess(body -> request.response().end(name + body)));
  }

  @Test
  void requestsGoInTurnButNotToAnInstanceWithMoreOpen() throws IOException {
    TestProxy.Server slow = proxy.server();
    proxy.connect().get("/");
    slow.request();
    serve("a");
    serve("b");

    Wire client = proxy.connect();
    List<String> answers = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      answers.add(client.get("/").answer());
    }
    assertThat(answers).containsExactly("200 a", "200 b", "200 a", "200 b");
  }

  @Test
  void aVersionThatFailsFastGetsOnlyTheShareOfItsInstances() throws IOException {
    List<TestProxy.Server> slow = List.of(proxy.server(), proxy.server(), proxy.server());
    proxy.version = 2;
    proxy.serve("web", request -> request.response().setStatusCode(500).end());

    for (int round = 0; round < 3; round++) {
      for (TestProxy.Server server : slow) {
        proxy.connect().get("/");
        server.request();
      }
      assertThat(proxy.connect().get("/").answer()).startsWith("500");
    }
  }

  @Test
  void aRepeatGoesToAnotherVersionAndUsesUpNoTurn() throws IOException {
    proxy.serve("web", request -> request.connection().close());
    proxy.version = 2;
    serve("good");

    Wire client = proxy.connect();
    for (int i = 0; i < 6; i++) {
      assertThat(client.get("/").answer()).isEqualTo("200 good");
    }
    assertThat(proxy.total(1).requests()).isEqualTo(3);
  }

  @Test
  void withoutAnInstanceTheAnswerNamesTheServiceAndTheConnectionLasts() throws IOException {
    Wire client = proxy.connect();
    assertThat(client.post("x").answer())
        .isEqualTo("503 weft: shop/web has no instance that is ready");

    proxy.addInstance("web", TestProxy.freePort());
    assertThat(client.post("x").answer())
        .isEqualTo("503 weft: shop/web has no instance that takes connections");
  }

  @Test
  void aPostThatWasNeverSentGoesToAnotherInstanceWithItsBody() throws IOException {
    int refusing = TestProxy.freePort();
    proxy.addInstance("web", refusing);
    serve("b");
    Wire client = proxy.connect();
    assertThat(client.post("ody").answer()).isEqualTo("200 body");

    // The first instance would hold a request for ever, and is passed over.
    proxy.keep(new ServerSocket(refusing, 1, TestProxy.LOOPBACK));
    assertThat(client.post("ody").answer()).isEqualTo("200 body");
    assertThat(client.post("ody").answer()).isEqualTo("200 body");
  }

  @Test
  void anInstanceThatLetsConnectionsTimeOutIsPassedOver() throws IOException {
    // Linux drops the connections that exceed a backlog.
    ServerSocket full = proxy.keep(new ServerSocket(0, 1, TestProxy.LOOPBACK));
    proxy.keep(new Socket(TestProxy.LOOPBACK, full.getLocalPort()));
    proxy.keep(new Socket(TestProxy.LOOPBACK, full.getLocalPort()));
    proxy.addInstance("web", full.getLocalPort());
    serve("b");

    assertThat(proxy.connect().post("ody").answer()).isEqualTo("200 body");
  }

  @Test
  void aGetIsRepeatedOnAnotherInstanceAndOnlyOnce() throws IOException {
    TestProxy.Server first = proxy.server();
    TestProxy.Server second = proxy.server();
    Wire client = proxy.connect().get("/");
    first.request().close();
    Wire kept = second.request().reply("second");
    assertThat(client.answer()).isEqualTo("200 second");

    client.get("/");
    Wire doomed = first.request();
    kept.close();
    serve("third");
    doomed.close();
    second.request().close();
    assertThat(client.answer()).startsWith("502 weft: an instance of shop/web closed");
  }

  @ParameterizedTest
  @CsvSource({"POST,''", "POST,body", "PUT,body"})
  void aRequestThatMayHaveHadAnEffectOrHasLostItsBodyIsNotRepeated(String method, String body)
      throws IOException {
    TestProxy.Server first = proxy.server();
    serve("second");
    Wire client = proxy.connect();
    client.sendHead(method + " / HTTP/1.1", "Host: h", "Content-Length: " + body.length());
    client.send(body);
    Wire instance = first.request();
    assertThat(instance.read(body.length())).isEqualTo(body);
    instance.close();

    assertThat(client.answer()).startsWith("502 ");
  }

  @Test
  void aKeptConnectionThatTheInstanceClosesFailsNoRequest() throws IOException {
    TestProxy.Server server = proxy.server();
    Wire client = proxy.connect().get("/");
    Wire kept = server.request().reply("1");
    client.answer();

    client.get("/");
    kept.head();
    kept.close();
    kept = server.request().reply("2");
    assertThat(client.answer()).isEqualTo("200 2");

    kept.socket.shutdownOutput();
    assertThat(kept.rest()).isEmpty();
    client.post("3");
    Wire fresh = server.request();
    fresh.reply(fresh.read(1));
    assertThat(client.answer()).isEqualTo("200 3");
  }

  @Test
  void aRemovedInstanceGetsNothingNewAndIsBusyUntilItsRequestsEnd() throws IOException {
    TestProxy.Server old = proxy.server();
    Wire waiting = proxy.connect().get("/");
    Wire instance = old.request();
    serve("new");

    assertThat(proxy.remove(old.id).busy()).containsExactly(old.id);
    assertThat(proxy.connect().get("/").answer()).isEqualTo("200 new");
    assertThat(proxy.status().busy()).containsExactly(old.id);
    instance.reply("old");
    assertThat(waiting.answer()).isEqualTo("200 old");
    await().until(() -> proxy.status().busy().isEmpty());
    assertThat(instance.rest()).isEmpty();
  }

  @Test
  void aStopClosesThePortAndLetsARequestFinish() throws IOException {
    TestProxy.Server server = proxy.server();
    Wire idle = proxy.connect();
    Wire client = proxy.connect().get("/");
    Wire instance = server.request();

    CompletableFuture<Void> stopped = proxy.stop();
    assertThat(idle.rest()).isEmpty();
    await().untilAsserted(() -> assertThatThrownBy(proxy::connect).isInstanceOf(IOException.class));
    assertThat(stopped).isNotDone();
    instance.reply("late");
    assertThat(client.rest()).contains("connection: close").endsWith("late");
    assertThat(stopped).succeedsWithin(Duration.ofSeconds(10));
  }
}
