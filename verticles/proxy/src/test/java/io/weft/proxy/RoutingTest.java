package io.weft.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Expose;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which service a request reaches, and with which target and headers. */
class RoutingTest {
  @RegisterExtension final TestProxy proxy = new TestProxy();

  private void expose(String service, String host, String path, String... trusted) {
    proxy.expose(
        new Expose(proxy.port, "http", Expose.Protocol.HTTP, host, path, null, List.of(trusted)),
        service,
        null);
  }

  private void serve(String service, String host, String path) {
    expose(service, host, path);
    proxy.serve(service, request -> request.response().end(service + " " + request.uri()));
  }

  private String get(String host, String target) throws IOException {
    return proxy.connect().sendHead("GET " + target + " HTTP/1.1", "Host: " + host).answer();
  }

  @Test
  void theExactHostComesFirstAndThenTheLongestPath() throws IOException {
    serve("any", null, "/");
    serve("api", null, "/api");
    serve("v2", null, "/api/v2");
    serve("shop", "shop.example.org", "/");
    serve("blog", "blog.example.org", "/posts");

    assertThat(get("other", "/api?x=/v2")).isEqualTo("200 api /api?x=/v2");
    assertThat(get("[::1]:80", "/api/v2/")).isEqualTo("200 v2 /api/v2/");
    assertThat(get("other", "/apiary")).isEqualTo("200 any /apiary");
    assertThat(get("SHOP.example.org.:8080", "/api")).isEqualTo("200 shop /api");
    assertThat(get("blog.example.org", "/posts/1")).isEqualTo("200 blog /posts/1");
    assertThat(get("blog.example.org", "/api")).isEqualTo("200 api /api");
    assertThat(get("other", "http://shop.example.org?a")).isEqualTo("200 shop /?a");
  }

  @Test
  void dotsAndEscapesReachOnlyTheServiceOfTheNormalisedPath() throws IOException {
    serve("public", null, "/public");
    serve("admin", null, "/admin");

    assertThat(get("h", "/public/../admin/x?a=..")).isEqualTo("200 admin /admin/x?a=..");
    assertThat(get("h", "/public/%2e%2E/admin")).isEqualTo("200 admin /admin");
    assertThat(get("h", "/../../%61dmin/.")).isEqualTo("200 admin /%61dmin/");
    assertThat(get("h", "//admin")).isEqualTo("200 admin //admin");
    assertThat(get("h", "/public/a%2Fb;c/%zz")).isEqualTo("200 public /public/a%2Fb;c/%zz");
    assertThat(get("h", "/public/\u00c3\u00a9")).isEqualTo("200 public /public/%C3%A9");
    assertThat(get("h", "/public/../private")).startsWith("404 weft: no service");
    for (String up :
        List.of("..%2f", "..%5C", "..\\", "..;/", "%2e%2e%2F", "/..;/", "a%2f..%2f..%2f")) {
      assertThat(get("h", "/public/" + up + "admin")).as(up).startsWith("400 ");
      assertThat(get("h", "/public/" + up + "private")).as(up).startsWith("400 ");
    }
  }

  @Test
  void aClientsOwnForwardingAndHopByHopHeadersAreDropped() throws IOException {
    TestProxy.Server server = proxy.http().server();
    Wire client =
        proxy
            .connect()
            .sendHead(
                "GET / HTTP/1.1",
                "Host: shop:81",
                "X-Forwarded-For: 10.1.1.1",
                "X_Forwarded_For: 10.1.1.1",
                "X-Forwarded-Prefix: /x",
                "Forwarded: for=10.1.1.1",
                "X-Real-IP: 10.1.1.1",
                "Connection: Upgrade, x-private, x-forwarded-for, host",
                "Upgrade: h2c",
                "HTTP2-Settings: AAMAAABk",
                "X-Private: 1",
                "Keep-Alive: timeout=5",
                "Cookie: a=b");
    Wire instance = server.accept();

    assertThat(instance.head())
        .containsExactlyInAnyOrder(
            "get / http/1.1",
            "host: shop:81",
            "cookie: a=b",
            "x-forwarded-for: 127.0.0.1",
            "x-forwarded-proto: http",
            "x-forwarded-host: shop:81",
            "x-forwarded-port: " + proxy.port,
            "forwarded: for=127.0.0.1;host=\"shop:81\";proto=http",
            "x-real-ip: 127.0.0.1");
    instance.sendHead(
        "HTTP/1.1 204 None", "Connection: x-a", "X-A: 1", "Set-Cookie: a=1", "Set-Cookie: b=2");
    assertThat(client.head())
        .containsExactly("http/1.1 204 none", "set-cookie: a=1", "set-cookie: b=2");
  }

  @Test
  void aTrustedProxysHeadersAreExtended() throws IOException {
    expose("web", null, "/", "127.0.0.0/8", "10.0.0.7", "fd00::/8");
    TestProxy.Server server = proxy.server();
    proxy
        .connect()
        .sendHead(
            "GET / HTTP/1.1",
            "Host: shop",
            "X-Forwarded-For: 10.9.9.9, 192.0.2.1",
            "X-Forwarded-For: fd00::1, 10.0.0.7",
            "X-Forwarded-Proto: https",
            "X-Real-IP: 10.9.9.9",
            "Forwarded: for=192.0.2.1");

    assertThat(server.accept().head())
        .contains(
            "x-forwarded-for: 10.9.9.9, 192.0.2.1, fd00::1, 10.0.0.7, 127.0.0.1",
            "x-forwarded-proto: https",
            "x-forwarded-host: shop",
            "x-real-ip: 192.0.2.1",
            "forwarded: for=192.0.2.1, for=127.0.0.1;host=\"shop\";proto=http");
  }

  @Test
  void trustInOtherNetworksIsNoTrustInThisClient() throws IOException {
    expose("web", null, "/", "10.0.0.0/8", "::/0");
    TestProxy.Server server = proxy.server();
    proxy.connect().sendHead("GET / HTTP/1.1", "Host: shop", "X-Forwarded-For: 10.9.9.9");

    assertThat(server.accept().head()).contains("x-forwarded-for: 127.0.0.1");
  }

  @Test
  void whatAnInstanceMightReadOtherwiseIsRefusedAndEndsTheConnection() throws IOException {
    serve("web", null, "/");
    String post = "POST / HTTP/1.1\r\nHost: h\r\n";
    Map<String, Integer> statuses =
        Map.ofEntries(
            Map.entry("GET / HTTP/1.1", 400),
            Map.entry("GET / HTTP/1.1\r\nHost: a\r\nHost: b", 400),
            Map.entry("GET / HTTP/1.1\r\nHost: a\";for=b", 400),
            Map.entry("GET /a#/../b HTTP/1.1\r\nHost: h", 400),
            Map.entry("GET a HTTP/1.1\r\nHost: h", 400),
            Map.entry("CONNECT h:1 HTTP/1.1\r\nHost: h", 501),
            Map.entry(post + "Content-Length: 1\r\nContent-Length: 2", 400),
            Map.entry(post + "Content-Length: -1", 400),
            Map.entry(post + "Content-Length: 4\r\nTransfer-Encoding: chunked", 400),
            Map.entry(post + "Transfer-Encoding: gzip, chunked", 400),
            Map.entry(post + "Transfer-Encoding : chunked", 400),
            Map.entry("GET /" + "a".repeat(Limits.LINE_BYTES) + " HTTP/1.1", 414),
            Map.entry(post + "A: " + "a".repeat(Limits.HEADER_BYTES), 431),
            Map.entry(post + "A: a\r\n".repeat(Limits.HEADERS) + "B: b", 431));

    for (Map.Entry<String, Integer> each : statuses.entrySet()) {
      Wire client = proxy.connect().sendHead(each.getKey()).get("/next");
      assertThat(client.answer()).as(each.getKey()).startsWith(each.getValue() + " weft: ");
      assertThat(client.rest()).isEmpty();
    }
  }
}
