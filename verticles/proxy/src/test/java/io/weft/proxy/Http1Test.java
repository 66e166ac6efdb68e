package io.weft.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Bodies, their framing and upgrades, byte by byte. */
class Http1Test {
  @RegisterExtension final TestProxy proxy = new TestProxy();
  private TestProxy.Server server;
  private Wire client;

  @BeforeEach
  void connect() throws IOException {
    server = proxy.http().server();
    client = proxy.connect();
  }

  private Wire askForWebSocket() throws IOException {
    client.sendHead(
        "GET / HTTP/1.1", "Host: h", "Connection: keep-alive, Upgrade", "Upgrade: WebSocket");
    Wire instance = server.accept();
    assertThat(instance.head()).contains("connection: upgrade", "upgrade: websocket");
    return instance;
  }

  @Test
  void chunksPassAsTheyComeInBothDirectionsWithTheirTrailers() throws IOException {
    client.sendHead("POST / HTTP/1.1", "Host: h", "Transfer-Encoding: chunked").send("1\r\na\r\n");
    Wire instance = server.request();
    assertThat(instance.read(6)).isEqualTo("1\r\na\r\n");
    client.send("0\r\nSum: 1\r\nX-Real-IP: 10.0.0.1\r\n\r\n");
    assertThat(instance.head()).containsExactly("0", "sum: 1");

    instance.sendHead("HTTP/1.1 200 OK", "Transfer-Encoding: chunked");
    assertThat(client.head()).contains("transfer-encoding: chunked");
    instance.send("8\r\ndata: 1\n\r\n");
    assertThat(client.read(13)).isEqualTo("8\r\ndata: 1\n\r\n");
    instance.send("0\r\nSum: 2\r\n\r\n");
    assertThat(client.head()).containsExactly("0", "sum: 2");
  }

  @Test
  void pipelinedRequestsAreAnsweredInOrderOverOneConnection() throws IOException {
    client.send(
        "HEAD /1 HTTP/1.1\r\nHost: h\r\n\r\n"
            + "POST /2 HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nab"
            + "GET /3 HTTP/1.1\r\nHost: h\r\n\r\n");
    Wire instance = server.request().sendHead("HTTP/1.1 200 OK", "Content-Length: 99");
    assertThat(instance.head()).contains("post /2 http/1.1");
    instance.reply(instance.read(2));
    assertThat(instance.head()).contains("get /3 http/1.1");
    instance.reply("c");

    assertThat(client.head()).contains("content-length: 99");
    assertThat(List.of(client.answer(), client.answer())).containsExactly("200 ab", "200 c");
  }

  @Test
  void theInstanceDecidesWhetherABodyIsWanted() throws IOException {
    String[] head = {"PUT / HTTP/1.1", "Host: h", "Content-Length: 2", "Expect: 100-continue"};
    client.sendHead(head);
    Wire instance = server.accept();
    assertThat(instance.head()).contains("expect: 100-continue");
    instance.sendHead("HTTP/1.1 100 Continue");
    assertThat(client.head()).containsExactly("http/1.1 100 continue");
    client.send("ab");
    instance.reply(instance.read(2));
    assertThat(client.answer()).isEqualTo("200 ab");

    client.sendHead(head);
    instance.head();
    instance.sendHead("HTTP/1.1 413 Too Large", "Content-Length: 0");
    assertThat(client.head()).contains("http/1.1 413 too large", "connection: close");
    assertThat(client.rest()).isEmpty();
    assertThat(instance.rest()).isEmpty();
  }

  @Test
  void anEarlyAnswerToAnUploadArrivesThoughTheInstanceCloses() throws IOException {
    client.sendHead("POST / HTTP/1.1", "Host: h", "Content-Length: 1000000000");
    Wire instance = server.request();
    client.flood().awaitStall();
    instance.sendHead("HTTP/1.1 413 Too Large", "Content-Length: 2").send("no").close();

    assertThat(client.answer()).isEqualTo("413 no");
  }

  @Test
  void aReplyThatEndsWithItsConnectionIsFramedForEachClient() throws IOException {
    client.get("/");
    server.request().sendHead("HTTP/1.0 200 OK").send("abc").close();
    assertThat(client.head()).containsExactly("http/1.1 200 ok", "transfer-encoding: chunked");
    assertThat(client.readUntil("0\r\n\r\n")).isEqualTo("3\r\nabc\r\n0\r\n\r\n");

    client.sendHead("GET / HTTP/1.0", "Connection: keep-alive");
    Wire instance = server.accept();
    assertThat(instance.head()).contains("get / http/1.1", "host: 127.0.0.1:" + proxy.port);
    instance
        .sendHead("HTTP/1.1 200 OK", "Transfer-Encoding: chunked")
        .send("3\r\nabc\r\n0\r\n\r\n");
    assertThat(client.head()).containsExactly("http/1.1 200 ok", "connection: close");
    assertThat(client.rest()).isEqualTo("abc");
  }

  @Test
  void aReplyThatBreaksOffDoesNotLookComplete() throws IOException {
    client.get("/");
    server
        .request()
        .sendHead("HTTP/1.1 200 OK", "Transfer-Encoding: chunked")
        .send("3\r\nabc\r\n")
        .close();

    assertThat(client.rest()).endsWith("3\r\nabc\r\n");
  }

  @Test
  void bytesBeyondAReplyReachNoOtherRequest() throws IOException {
    client.sendHead("HEAD / HTTP/1.1", "Host: h");
    Wire sloppy = server.request().reply("secret");
    client.head();

    client.get("/");
    server.request().reply("fresh");
    assertThat(client.answer()).isEqualTo("200 fresh");
    assertThat(sloppy.rest()).isEmpty();
  }

  @Test
  void aReplyThatIsNotHttpIsABadGateway() throws IOException {
    for (String reply : List.of("SSH-2.0", "HTTP/1.1 101 Switching\r\nUpgrade: h2c")) {
      client.get("/");
      server.request().sendHead(reply);
      assertThat(client.answer()).startsWith("502 weft: an instance of shop/web ");
    }
  }

  @Test
  void aClientThatLeavesInMidReplyFreesItsInstance() throws IOException {
    client.get("/");
    Wire instance = server.request().sendHead("HTTP/1.1 200 OK", "Content-Length: 9").send("a");
    client.head();
    assertThat(proxy.remove(server.id).busy()).containsExactly(server.id);
    client.close();

    assertThat(instance.rest()).isEmpty();
    await().until(() -> proxy.status().busy().isEmpty());
  }

  @Test
  void aWebSocketKeepsTheBytesThatComeWithItsHandshake() throws IOException {
    Wire instance = askForWebSocket();
    instance.send("HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\nhi");

    assertThat(client.head()).contains("connection: upgrade", "upgrade: websocket");
    assertThat(client.read(2)).isEqualTo("hi");
    client.send("there").close();
    assertThat(instance.rest()).isEqualTo("there");
  }

  @Test
  void anUpgradeThatIsAnsweredWithPlainHttpLeavesBothConnectionsUsable() throws IOException {
    Wire instance = askForWebSocket().reply("no");
    assertThat(client.answer()).isEqualTo("200 no");

    client.get("/next");
    assertThat(instance.head()).contains("get /next http/1.1");
    instance.reply("yes");
    assertThat(client.answer()).isEqualTo("200 yes");
    assertThat(proxy.remove(server.id).busy()).isEmpty();
    assertThat(instance.rest()).isEmpty();
  }

  @Test
  void aBodyThatNoHeaderAnnouncesIsRefused() throws IOException {
    proxy.http().server();

    assertThat(
            proxy
                .connect()
                .sendHead(
                    "GET / HTTP/1.1", "Host: h", "Sec-WebSocket-Key1: a", "Sec-WebSocket-Key2: b")
                .send("GET /xyz")
                .answer())
        .startsWith("400 ");
  }
}
