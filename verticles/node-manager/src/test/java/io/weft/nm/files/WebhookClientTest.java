package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.vertx.core.Future;
import io.weft.nm.users.Account;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Only the test's resolver knows the names, and each leads to loopback. */
class WebhookClientTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final Account ALICE = new Account("alice", 54_321, 54_322, List.of(54_322));
  private static final String BODY = "{\"text\":\"é\"}";

  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final List<Socket> connections = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Boolean> hungUp = new CompletableFuture<>();
  private final ServerSocket server = new ServerSocket(0, 5, LOOPBACK);
  private final String url = "http://hooks.test:" + server.getLocalPort() + "/s3cret";
  private Connector.Resolver names = host -> new InetAddress[] {LOOPBACK};
  private Future<Optional<Account>> account = Future.succeededFuture(Optional.empty());
  private Map<String, String> nodeEnv = Map.of();
  private Duration timeout = Post.TIMEOUT;

  WebhookClientTest() throws IOException {}

  @AfterEach
  void stopServer() throws IOException {
    server.close();
    for (Socket connection : connections) {
      connection.close();
    }
  }

  @Test
  void itPostsTheBodyWithItsIdAndTheUrlsLogin() {
    serve("HTTP/1.1 204 \r\n\r\n", "");

    assertThat(post(url.replace("//", "//ann:p%40ss@") + "/é?a=b#part"))
        .isEqualTo(PostResult.DELIVERED);

    assertThat(requests)
        .singleElement()
        .asString()
        .startsWith("POST /s3cret/%C3%A9?a=b HTTP/1.1\r\n")
        .contains(
            "Idempotency-Key: the-id\r\n",
            "Content-Type: application/json\r\n",
            "Content-Length: 13\r\n",
            "Authorization: " + Connector.basic("ann:p@ss"))
        .endsWith("\r\n\r\n" + BODY);
  }

  @ParameterizedTest
  @CsvSource({"500, PT7S", "503, PT7S", "408, PT7S", "429, PT7S", "404,", "401,", "307,"})
  void onlyAFailureThatCanPassIsTriedAgain(int status, @Nullable Duration retryAfter) {
    serve(
        "HTTP/1.1 " + status + " inner\r\nRetry-After: 7\r\nLocation: " + url + "\r\n\r\ninner",
        "");

    PostResult result = post(url);

    assertThat(result.retryAfter()).isEqualTo(retryAfter);
    assertThat(result.failure()).contains("HTTP " + status).doesNotContain("inner");
    assertThat(requests).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReceiverThatTricklesIsCutOffAtTheDeadline(boolean asUser) {
    assumeTrue(!asUser || System.getProperty("user.name").equals("root"), "needs root");
    account = Future.succeededFuture(Optional.of(ALICE).filter(any -> asUser));
    timeout = Duration.ofSeconds(2);
    serve("HTTP/1.1 200 OK\r\nX: ", "x");

    assertThat(post(url)).isEqualTo(PostResult.temporary("its receiver did not answer within 2s"));
    assertThat(hungUp).succeedsWithin(Duration.ofSeconds(30));
  }

  @Test
  void anEndlessHeadIsCutOffAndAnEndlessBodyIsNotRead() {
    serve("HTTP/1.1 200 OK\r\n", "X: " + "x".repeat(8000) + "\r\n");
    assertThat(post(url).failure()).contains("not HTTP");

    serve("HTTP/1.1 200 OK\r\n\r\n", "x".repeat(8000));
    assertThat(post(url)).isEqualTo(PostResult.DELIVERED);
  }

  @Test
  void noFailureNamesThePlace() throws IOException {
    serve("no TLS here\r\n\r\n", "x");
    assertThat(post(url.replace("http", "https")).failure())
        .startsWith("TLS failed")
        .doesNotContain("hooks.test");

    server.close();
    assertThat(post(url))
        .isEqualTo(PostResult.temporary("no connection to its receiver could be made"));

    names =
        host -> {
          throw new UnknownHostException(host);
        };
    assertThat(post(url)).isEqualTo(PostResult.temporary("its host is not known"));
  }

  /** The second address is never tried, since the first one would answer. */
  @Test
  void aNameWithALinkLocalAddressIsRefused() throws IOException {
    InetAddress linkLocal = InetAddress.getByAddress(new byte[] {(byte) 169, (byte) 254, 0, 1});
    names = host -> new InetAddress[] {LOOPBACK, linkLocal};
    serve("HTTP/1.1 200 OK\r\n\r\n", "");

    PostResult result = post(url);

    assertThat(result.failure()).contains("link-local");
    assertThat(requests).isEmpty();
  }

  @Test
  void withoutItsUsersAccountNothingIsPosted() {
    account = Future.failedFuture("the directory is down");
    serve("HTTP/1.1 200 OK\r\n\r\n", "");

    assertThat(post(url)).isEqualTo(PostResult.temporary("its node cannot look up its Unix user"));
    assertThat(requests).isEmpty();
  }

  @Test
  void theNodesProxyIsUsed() {
    nodeEnv = Map.of("http_proxy", "proxy.test:" + server.getLocalPort());
    serve("HTTP/1.1 200 OK\r\n\r\n", "");

    assertThat(post("http://hooks.test:9/x")).isEqualTo(PostResult.DELIVERED);
    assertThat(requests).singleElement().asString().startsWith("POST http://hooks.test:9/x ");
  }

  private PostResult post(String to) {
    return new WebhookClient(
            user -> account, new Proxies(nodeEnv), new Connector(names, null), timeout)
        .post(new Post("the-id", to, BODY, "alice"))
        .await();
  }

  /** Answers one connection, and then sends {@code filler} until the client hangs up. */
  private void serve(String reply, String filler) {
    Thread thread =
        new Thread(
            () -> {
              try {
                Socket client = server.accept();
                connections.add(client);
                byte[] buffer = new byte[4096];
                requests.add(new String(buffer, 0, client.getInputStream().read(buffer), UTF_8));
                client.getOutputStream().write(reply.getBytes(UTF_8));
                while (!filler.isEmpty()) {
                  client.getOutputStream().write(filler.getBytes(UTF_8));
                  LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
                }
              } catch (IOException closed) {
                hungUp.complete(true);
              }
            });
    thread.setDaemon(true);
    thread.start();
  }
}
