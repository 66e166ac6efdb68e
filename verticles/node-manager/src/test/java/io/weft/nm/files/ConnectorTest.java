package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.junit5.VertxExtension;
import io.weft.cluster.security.CertificateAuthority;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import io.weft.protocol.ClusterKey;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whose connection a URL gets, and where it leads. Only the test's resolver knows the names. */
@ExtendWith(VertxExtension.class)
class ConnectorTest {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final Account ALICE = new Account("alice", 54_321, 54_322, List.of(54_322));
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");
  private static final String OK = "HTTP/1.1 200 OK\r\n\r\n";

  private final List<String> lookups = new ArrayList<>();
  private final List<String> heard = new CopyOnWriteArrayList<>();
  private final List<ServerSocket> servers = new ArrayList<>();
  private Connector.Resolver names = host -> new InetAddress[] {LOOPBACK};
  private TrustManager @Nullable [] trust;
  private Map<String, String> nodeEnv = Map.of();
  private Map<String, String> containerEnv = Map.of();
  private final @Nullable Account account = IS_ROOT ? ALICE : null;
  @TempDir Path folder;

  private interface Conversation {
    void hold(Socket client) throws IOException;
  }

  @AfterEach
  void stopServers() throws IOException {
    for (ServerSocket server : servers) {
      server.close();
    }
  }

  @Test
  void everyHopIsTheUsersOwnConnectionAndIsLookedUpOnce() throws IOException {
    assumeTrue(IS_ROOT, "needs root");
    int last = serve(client -> answer(client, OK + heard + " " + ownerOf(client)));
    int first =
        serve(
            client -> {
              heard.add(ownerOf(client));
              answer(client, "HTTP/1.1 302 \r\nLocation: http://last.test:" + last + "\r\n\r\n");
            });

    assertThat(get("http://first.test:" + first)).startsWith("[54321, ").endsWith("] 54321");
    assertThat(lookups).containsExactly("first.test", "last.test");
  }

  /** The second address is never tried, since the first one answers. */
  @Test
  void aNameWithALinkLocalAddressIsRefusedAfterARedirectToo() throws IOException {
    InetAddress linkLocal = InetAddress.getByAddress(new byte[] {(byte) 169, (byte) 254, 0, 1});
    names =
        host ->
            host.equals("first.test")
                ? new InetAddress[] {LOOPBACK}
                : new InetAddress[] {LOOPBACK, linkLocal};
    int last = serve(client -> answer(client, OK));
    int first =
        serve(
            client ->
                answer(client, "HTTP/1.1 302 \r\nLocation: http://last.test:" + last + "\r\n\r\n"));

    assertThatThrownBy(() -> get("http://first.test:" + first))
        .isInstanceOf(LaunchFailure.class)
        .hasMessageContaining("link-local");
  }

  @Test
  void aCertificateMustBearTheUrlsNameAndNotItsAddress(Vertx vertx) throws Exception {
    CertificateAuthority.Identity identity =
        CertificateAuthority.ofCluster(new ClusterKey(new byte[32]))
            .issue(List.of("files.test", "127.0.0.1"));
    String content = "x".repeat(1_000_000);
    int port =
        vertx
            .createHttpServer(
                new HttpServerOptions()
                    .setSsl(true)
                    .setKeyCertOptions(
                        new PemKeyCertOptions()
                            .setKeyValue(Buffer.buffer(identity.key()))
                            .setCertValue(Buffer.buffer(identity.certificate()))))
            .requestHandler(request -> request.response().setChunked(true).end(content))
            .listen(0, LOOPBACK.getHostAddress())
            .await()
            .actualPort();
    trust =
        new PemTrustOptions()
            .addCertValue(Buffer.buffer(identity.authority()))
            .getTrustManagerFactory(vertx)
            .getTrustManagers();

    assertThat(get("https://files.test:" + port)).isEqualTo(content);
    assertThatThrownBy(() -> get("https://other.test:" + port)).hasMessageContaining("other.test");
    trust = null;
    assertThatThrownBy(() -> get("https://files.test:" + port)).hasMessageContaining("PKIX");
  }

  @Test
  void aProxyGetsTheContainersPasswordAndNeverTheNodes() throws IOException {
    assumeTrue(IS_ROOT, "needs root");
    int port =
        serve(
            client -> {
              readHead(client);
              boolean known = heard.contains("Proxy-Authorization: " + Connector.basic("own:b"));
              send(client, known ? OK + ownerOf(client) : "HTTP/1.1 407 \r\n\r\n");
            });
    nodeEnv = Map.of("all_proxy", "http://node:a@proxy.test:" + port);
    containerEnv = Map.of("all_proxy", "http://elsewhere:c@other.test:" + port);

    for (String url : List.of("http://files.test/", "https://files.test/")) {
      assertThatThrownBy(() -> get(url)).hasMessageContaining("give the job the secret all_proxy");
    }
    assertThat(heard).isNotEmpty().noneMatch(line -> line.contains("Authorization"));
    containerEnv = Map.of("all_proxy", "own:b@proxy.test:" + port);
    assertThat(get("http://files.test/")).isEqualTo("54321");
  }

  @Test
  void aSocksProxyGetsThePasswordAndTheAddressThatWasChecked() throws IOException {
    HexFormat hex = HexFormat.of();
    int port =
        serve(
            client -> {
              for (String step : List.of("4 0502", "5 0100", "10 05000001000000000000")) {
                String[] parts = step.split(" ", 2);
                heard.add(
                    hex.formatHex(client.getInputStream().readNBytes(Integer.parseInt(parts[0]))));
                client.getOutputStream().write(hex.parseHex(parts[1]));
              }
              answer(client, OK + "through");
            });
    nodeEnv = Map.of("all_proxy", "socks5://proxy.test:" + port);
    containerEnv = Map.of("all_proxy", "socks5://a:b@proxy.test:" + port);

    assertThat(get("http://files.test/f")).isEqualTo("through");
    assertThat(heard)
        .startsWith("05020002", "0101610162", "050100017f0000010050", "GET /f HTTP/1.1");
  }

  @ParameterizedTest
  @CsvSource({
    "HTTP/1.0 200 OK||whole, whole",
    "HTTP/1.1 103 Early|Link: a||HTTP/1.1 200 OK|Content-Length: 5||wholeness, whole",
    "HTTP/1.1 200 OK|Transfer-Encoding: chunked||2|wh|3|ole|0||, whole",
    "HTTP/1.1 200 OK|Content-Length: 9||part, the reply ends early",
    "HTTP/1.1 200 OK|Transfer-Encoding: chunked||4|part|, the reply ends early",
    "HTTP/1.1 200 OK|Content-Length: many||, its server's reply is not valid HTTP",
    "SSH-2.0-server|, its server's reply is not valid HTTP"
  })
  void aReplyIsWholeOrFails(String reply, String outcome) throws IOException {
    int port = serve(client -> answer(client, reply.replace("|", "\r\n")));

    assertThat(outcomeOf("http://files.test:" + port)).isEqualTo(outcome);
  }

  @Test
  void aUserWhoKillsTheRelayCannotPassOffAPartAsTheWhole() throws IOException {
    assumeTrue(IS_ROOT, "needs root");
    int port =
        serve(
            client -> {
              answer(client, OK + "part");
              ProcessHandle.current()
                  .children()
                  .filter(child -> child.info().commandLine().orElse("").contains("weft-relay-"))
                  .forEach(ProcessHandle::destroyForcibly);
            });

    assertThat(outcomeOf("http://files.test:" + port)).isEqualTo("the connection broke");
  }

  @Test
  void aUsersSocketHasAllThatHadoopsClientAsksFor() throws IOException {
    assumeTrue(IS_ROOT, "needs root");
    InetSocketAddress server = new InetSocketAddress(LOOPBACK, serve(this::readHead));

    try (Socket socket = UserSocket.of(ALICE)) {
      socket.connect(server);

      assertThat(socket.getRemoteSocketAddress()).isEqualTo(server);
      assertThat(socket.getLocalSocketAddress()).isNotNull();
      assertThat(socket.getChannel().isConnected()).isTrue();
    }
  }

  private String get(String url) throws IOException {
    source().get(request(url), (body, length) -> Files.write(draft(), body.readAllBytes()));
    return Files.readString(draft());
  }

  private String outcomeOf(String url) {
    try {
      return get(url);
    } catch (IOException e) {
      return String.valueOf(e.getMessage());
    }
  }

  private Path draft() {
    return folder.resolve("draft");
  }

  private Sources.Request request(String url) {
    return new Sources.Request(url, "alice", account, containerEnv, () -> true);
  }

  private HttpSource source() {
    Connector.Resolver counted =
        host -> {
          lookups.add(host);
          return names.addressesOf(host);
        };
    return new HttpSource(new Proxies(nodeEnv), new Connector(counted, trust));
  }

  private int serve(Conversation conversation) throws IOException {
    ServerSocket server = new ServerSocket(0, 10, LOOPBACK);
    servers.add(server);
    new Thread(
            () -> {
              while (!server.isClosed()) {
                try (Socket client = server.accept()) {
                  conversation.hold(client);
                } catch (IOException e) {
                  heard.add(e.toString());
                }
              }
            })
        .start();
    return server.getLocalPort();
  }

  private void readHead(Socket client) throws IOException {
    new BufferedReader(new InputStreamReader(client.getInputStream(), ISO_8859_1))
        .lines()
        .takeWhile(line -> !line.isEmpty())
        .forEach(heard::add);
  }

  private void answer(Socket client, String reply) throws IOException {
    readHead(client);
    send(client, reply);
  }

  private static void send(Socket client, String reply) throws IOException {
    client.getOutputStream().write(reply.getBytes(ISO_8859_1));
  }

  /** The uid of the client's socket, which is what firewalls and local servers go by. */
  private static String ownerOf(Socket client) throws IOException {
    List<String> sockets = Files.readAllLines(Path.of("/proc/net/tcp"));
    return sockets.stream()
        .map(line -> line.strip().split(" +", -1))
        .filter(fields -> fields[1].endsWith(":%04X".formatted(client.getPort())))
        .filter(fields -> fields[2].endsWith(":%04X".formatted(client.getLocalPort())))
        .map(fields -> fields[7])
        .findFirst()
        .orElse("the daemon");
  }
}
