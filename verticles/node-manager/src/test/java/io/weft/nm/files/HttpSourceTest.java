package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.junit5.VertxExtension;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One server plays both the source and the proxy, and answers with what it was asked. */
@ExtendWith(VertxExtension.class)
class HttpSourceTest {
  private final List<String> tunnels = new CopyOnWriteArrayList<>();
  private volatile long refusedAtNanos;
  private String server;
  @TempDir Path folder;

  @BeforeEach
  void serve(Vertx vertx) {
    server =
        "127.0.0.1:"
            + vertx
                .createHttpServer()
                .requestHandler(this::answer)
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
  }

  @ParameterizedTest
  @CsvSource({
    "/my%20model.bin, /my%20model.bin",
    "/a%7Cb%3Fc=100%25, /a%7Cb?c=100%25",
    "/kept%2520as%252Fit, /kept%20as%2Fit",
    "http://SERVER/whole, /whole"
  })
  void aRedirectIsReadAsLooselyAsCurlReadsIt(String location, String asked) throws IOException {
    assertThat(get("http://a:b@SERVER/moved?" + location, Map.of()))
        .isEqualTo(asked + " as Basic YTpi");
  }

  @Test
  void aPasswordDoesNotFollowARedirectToAnotherHost() throws IOException {
    assertThat(
            get(
                "http://a:b@SERVER/moved?http://" + server.replace("127.0.0.1", "localhost") + "/x",
                Map.of()))
        .isEqualTo("/x as null");
  }

  @Test
  void retryAfterIsObeyedWithinReason() throws IOException {
    assertThat(get("http://SERVER/busy?1", Map.of())).isEqualTo("/busy?1 as null");
    refusedAtNanos = 0;
    assertThatThrownBy(() -> get("http://SERVER/busy?86400", Map.of()))
        .isInstanceOf(LaunchFailure.class)
        .hasMessageContaining("HTTP 429, and asks for a wait of");
  }

  @Test
  void aWaitEndsOnceNobodyWantsTheFile() {
    Sources.Request request =
        new Sources.Request(
            "http://" + server + "/busy?500", "user", null, Map.of(), () -> refusedAtNanos == 0);

    assertThatThrownBy(() -> sources(Map.of()).read(request, folder.resolve("draft")))
        .isInstanceOf(CancellationException.class);
  }

  @Test
  void theEnvironmentsProxyIsUsedWithItsPassword() throws IOException {
    String proxy = "http://c:d@" + server;
    assertThat(get("http://localhost:1/file", Map.of("http_proxy", proxy)))
        .isEqualTo("http://localhost:1/file as null");

    assertThatThrownBy(() -> get("https://localhost:1/file", Map.of("HTTPS_PROXY", proxy)))
        .hasMessageContaining("403");
    assertThat(tunnels).contains("localhost:1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      files.example.org | example.org         | true
      example.org       | other, .EXAMPLE.org | true
      badexample.org    | example.org         | false
      anything          | *                   | true
      10.1.2.3          | 10.0.0.0/8          | true
      11.1.2.3          | 10.0.0.0/8          | false
      10.1.2.3          | 2.3                 | false
      [::1]             | 0::1                | true
      """)
  void noProxyNamesDomainsAndNetworks(String host, String list, boolean direct) throws IOException {
    Proxies proxies = new Proxies(Map.of("all_proxy", "proxy:3128", "NO_PROXY", list));

    assertThat(proxies.routeTo(URI.create("http://" + host + "/")).isDirect()).isEqualTo(direct);
  }

  @Test
  void aProgramGetsTheNodesProxyButOnlyItsOwnUsersPassword() throws IOException {
    Proxies proxies = new Proxies(Map.of("all_proxy", "node:secret@proxy:3128", "NO_PROXY", "a b"));
    Account ann = new Account("ann", 54_321, 54_321, List.of());

    assertThat(proxies.exported(ann, Map.of()))
        .isEqualTo(
            Map.of(
                "http_proxy",
                "http://proxy:3128",
                "https_proxy",
                "http://proxy:3128",
                "no_proxy",
                "a,b"));
    assertThat(proxies.exported(ann, Map.of("all_proxy", "ann:p%40ss@proxy:3128")))
        .containsEntry("https_proxy", "http://ann:p%40ss@proxy:3128");
    assertThat(proxies.exported(null, Map.of()))
        .containsEntry("https_proxy", "http://node:secret@proxy:3128");
  }

  private String get(String url, Map<String, String> env) throws IOException {
    sources(env)
        .read(
            new Sources.Request(url.replace("SERVER", server), "user", null, Map.of(), () -> true),
            folder.resolve("draft"));
    return Files.readString(folder.resolve("draft"));
  }

  private static Sources sources(Map<String, String> env) {
    return new Sources(
        1000,
        (other, user, sockets) -> InputStream.nullInputStream(),
        List::of,
        new HttpSource(new Proxies(env), new Connector(InetAddress::getAllByName, null)));
  }

  private void answer(HttpServerRequest request) {
    HttpServerResponse response = request.response();
    if (!request.uri().startsWith("/")
        && !"Basic Yzpk".equals(request.getHeader("Proxy-Authorization"))) {
      response.setStatusCode(407).putHeader("Proxy-Authenticate", "Basic realm=\"test\"").end();
    } else if (request.method().equals(HttpMethod.CONNECT)) {
      tunnels.add(request.uri());
      response.setStatusCode(403).end();
    } else if (request.path().equals("/moved")) {
      response
          .setStatusCode(302)
          .putHeader("Location", URLDecoder.decode(request.query(), UTF_8))
          .end();
    } else if (request.path().equals("/busy")
        && (refusedAtNanos == 0 || System.nanoTime() - refusedAtNanos < 1_000_000_000)) {
      // Each early request begins the wait anew.
      refusedAtNanos = System.nanoTime();
      response.setStatusCode(429).putHeader("Retry-After", request.query()).end();
    } else {
      response.end(request.uri() + " as " + request.getHeader("Authorization"));
    }
  }
}
