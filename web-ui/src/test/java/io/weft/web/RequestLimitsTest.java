package io.weft.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** With a heap of 256 MiB, one user may hold 32 MiB in streams and as much in other requests. */
class RequestLimitsTest extends ServedApi {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final String FOLLOW = "GET /api/v1/apps/last/updates";

  private final List<Socket> sockets = new ArrayList<>();

  @AfterEach
  void closeSockets() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Test
  void oneUsersFollowersLeaveRoomForOthersAndForTheirOwnKill() throws IOException {
    send("POST", "/api/v1/apps", SPEC);
    for (int follower = 0; follower < 512; follower++) {
      assertThat(status(request(FOLLOW, ""))).isEqualTo(200);
    }
    String owner = authorization;

    assertThat(send("GET", "/api/v1/apps/last/updates", "").body())
        .contains("THROTTLED", "owner holds 32 MiB of the 64 MiB", "open streams");
    become("other", Caller.Role.USER);
    send("POST", "/api/v1/apps", SPEC);
    assertThat(status(request(FOLLOW, ""))).isEqualTo(200);
    authorization = owner;
    assertThat(send("POST", "/api/v1/apps/last/kill", "").statusCode()).isEqualTo(200);
    await().atMost(TIMEOUT).until(() -> status(request(FOLLOW, "")) == 200);
  }

  @Test
  void bodiesThatNeverEndCountAgainstTheirUserUntilTheClientsGo() throws IOException {
    String unfinished = "Content-Length: 1000000\r\nExpect: 100-continue\r\n";
    List<Integer> answers = new ArrayList<>();
    for (int body = 0; body < 20; body++) {
      answers.add(status(request("POST /api/v1/apps", unfinished)));
    }
    String owner = authorization;

    assertThat(answers).startsWith(100, 100, 100).endsWith(429);
    become("other", Caller.Role.USER);
    assertThat(status(request("POST /api/v1/apps", unfinished))).isEqualTo(100);
    authorization = owner;
    closeSockets();
    await().atMost(TIMEOUT).until(() -> status(request("POST /api/v1/apps", unfinished)) == 100);
  }

  @Test
  void theOldestIdleConnectionMakesWayAndAStreamStays() throws IOException {
    send("POST", "/api/v1/apps", SPEC);
    Socket stream = request(FOLLOW, "");
    assertThat(status(stream)).isEqualTo(200);
    Socket oldest = request("GET /health", "");
    assertThat(status(oldest)).isEqualTo(200);

    for (int idle = 0; idle < 1100; idle++) {
      assertThat(status(request("GET /health", ""))).isEqualTo(200);
    }

    assertThat(oldest.getInputStream().readAllBytes()).asString(UTF_8).contains("up");
    assertThat(status(request("POST /api/v1/apps/last/kill", ""))).isEqualTo(200);
    assertThat(linesOf(stream).anyMatch(line -> line.contains("KILLED"))).isTrue();
  }

  @Test
  void aClientThatReadsNoRepliesIsNotAnsweredAhead() throws IOException {
    send("POST", "/api/v1/apps", SPEC);

    Socket client = connect();
    // About 16 MB of replies, which is more than the kernel takes.
    String requests =
        head("GET /ui/lib/uplot.js", "").repeat(120)
            + head("POST /api/v1/apps/last/kill", "Connection: close\r\n");
    client.getOutputStream().write(requests.getBytes(UTF_8));

    await()
        .during(Duration.ofSeconds(1))
        .atMost(TIMEOUT)
        .until(() -> send("GET", "/api/v1/apps/last", "").body().contains("PENDING"));

    assertThat(client.getInputStream().readAllBytes()).asString(UTF_8).contains("KILLED");
  }

  @Test
  void aFloodOfRevokedTokensIsThrottledAndFillsNoAuditLog() {
    String revoked = authorization;
    become("root", Caller.Role.ADMIN);
    String admin = authorization;
    send("POST", "/api/v1/tokens/revoke", "user: owner");

    authorization = revoked;
    await()
        .pollInterval(Duration.ofNanos(1))
        .atMost(TIMEOUT)
        .until(() -> send("GET", "/api/v1/apps", "").statusCode() == 429);

    assertThat(Stream.of("/health", "/ready", "/", "/ui/lib/htm.js"))
        .allMatch(path -> send("GET", path, "").statusCode() == 200);
    authorization = admin;
    assertThat(send("GET", "/api/v1/absent", "").statusCode()).isEqualTo(404);
    String log = send("GET", "/api/v1/audit?limit=1000", "").body();
    assertThat(log).contains("/api/v1/absent");
    assertThat(StringUtils.countMatches(log, "GET /api/v1/apps")).isBetween(50, 120);
  }

  /** Anything else would be logged as the daemon's own failure, as often as a stranger likes. */
  @Test
  void aStrangersMalformedRequestIsBadInput() throws IOException {
    authorization = "";
    Socket brokenBody = connect();
    String chunked = head("POST /internal/v1/links/redeem", "Transfer-Encoding: chunked\r\n");
    brokenBody.getOutputStream().write((chunked + "zz\r\n").getBytes(UTF_8));

    for (Socket socket : List.of(brokenBody, request("GET foo", ""), request("OPTIONS *", ""))) {
      assertThat(status(socket)).isEqualTo(400);
    }
  }

  @Test
  void aDaemonsSignatureCountsAsAToken() {
    String sha256 = "0".repeat(64);
    authorization = "Peer " + KEY.signText(ClusterKey.Purpose.UPLOAD_COPY, sha256);

    assertThat(IntStream.range(0, 500))
        .allMatch(each -> send("GET", "/internal/v1/copies/" + sha256, "").statusCode() == 404);
  }

  @Test
  void aUsersOwnOldestLinkMakesWay() {
    String others = link();
    become("busy", Caller.Role.USER);
    List<String> own = Stream.generate(this::link).limit(101).toList();

    assertThat(Stream.of(others, own.get(0), own.get(1)))
        .map(code -> send("POST", "/internal/v1/links/redeem", code).statusCode())
        .containsExactly(200, 401, 200);
  }

  private String link() {
    return json(send("POST", "/api/v1/links", "")).getString("url").replaceFirst(".*=", "");
  }

  private Socket connect() throws IOException {
    Socket socket = new Socket("127.0.0.1", URI.create(api.url()).getPort());
    socket.setSoTimeout((int) TIMEOUT.toMillis());
    sockets.add(socket);
    return socket;
  }

  private Socket request(String line, String headers) throws IOException {
    Socket socket = connect();
    socket.getOutputStream().write(head(line, headers).getBytes(UTF_8));
    return socket;
  }

  private String head(String line, String headers) {
    String token = "Authorization: " + authorization + "\r\n";
    return line + " HTTP/1.1\r\nHost: localhost\r\n" + token + headers + "\r\n";
  }

  private static int status(Socket socket) throws IOException {
    byte[] start = socket.getInputStream().readNBytes("HTTP/1.1 200".length());
    return Integer.parseInt(new String(start, UTF_8).substring("HTTP/1.1 ".length()));
  }

  private static Stream<String> linesOf(Socket socket) throws IOException {
    return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).lines();
  }
}
