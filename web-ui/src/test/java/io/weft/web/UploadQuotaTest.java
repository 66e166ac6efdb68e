package io.weft.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.weft.cluster.host.Disk;
import io.weft.protocol.Caller;
import io.weft.protocol.Digests;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Each user has room for two small files here. */
class UploadQuotaTest extends ServedApi {
  @Override
  String userLimits() {
    return "maxStorage: 8KiB";
  }

  @Test
  @Timeout(60)
  void anUploadHoldsItsRoomFromItsFirstByteUntilItsClientLeaves() throws IOException {
    assertThat(put("first").statusCode()).isEqualTo(200);

    try (Socket stalled = new Socket("127.0.0.1", URI.create(api.url()).getPort())) {
      assertThat(announce(stalled, "second")).startsWith("HTTP/1.1 100");
      assertThat(put("third").body()).contains("THROTTLED", "users.maxStorage");
    }

    HttpResponse<String> reply = put("third");
    while (reply.statusCode() == 429) {
      reply = put("third");
    }
    assertThat(reply.statusCode()).isEqualTo(200);
    assertThat(put("fourth").body()).contains("TOO_LARGE", "quota of 8 KiB ('users.maxStorage')");
    assertThat(Disk.list(folder.resolve("blobs"))).hasSize(2);

    become("other", Caller.Role.USER);
    assertThat(put("fourth").statusCode()).isEqualTo(200);
  }

  @Test
  void deletingAnEndedAppFreesItsFilesAndIsAudited() {
    put("jar");
    send(
        "POST",
        "/api/v1/apps",
        "tasks: {a: {command: [cat], files: [{name: f, sha256: " + hash("jar") + "}]}}");
    assertThat(storage().getJsonObject(0).getMap())
        .containsEntry("bytes", 4096)
        .containsEntry("quotaBytes", 8192);
    assertThat(send("DELETE", "/api/v1/apps/app-1", "").statusCode()).isEqualTo(409);
    send("POST", "/api/v1/apps/app-1/kill", "");
    become("other", Caller.Role.USER);
    assertThat(send("DELETE", "/api/v1/apps/app-1", "").statusCode()).isEqualTo(403);
    become("owner", Caller.Role.USER);

    assertThat(send("DELETE", "/api/v1/apps/app-1", "").statusCode()).isEqualTo(200);

    assertThat(send("GET", "/api/v1/apps", "").body()).isEqualTo("[]");
    assertThat(folder.resolve("blobs")).isEmptyDirectory();
    assertThat(storage().getJsonObject(0).getLong("bytes")).isZero();
    become("root", Caller.Role.ADMIN);
    assertThat(send("GET", "/api/v1/audit", "").body())
        .contains("DELETE /api/v1/apps/app-1", "app-1 of owner is deleted");
  }

  /** Sends the head of an upload and none of its body, and returns the first line of the answer. */
  private String announce(Socket socket, String content) throws IOException {
    String head =
        String.join(
            "\r\n",
            "PUT /api/v1/uploads/" + hash(content) + " HTTP/1.1",
            "Host: " + URI.create(api.url()).getAuthority(),
            "Authorization: " + authorization,
            "Content-Length: " + content.length(),
            "Expect: 100-continue",
            "\r\n");
    socket.getOutputStream().write(head.getBytes(UTF_8));
    return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
  }

  private HttpResponse<String> put(String content) {
    return send("PUT", "/api/v1/uploads/" + hash(content), content);
  }

  private JsonArray storage() {
    return new JsonArray(send("GET", "/api/v1/storage", "").body());
  }

  private static String hash(String content) {
    return HexFormat.of().formatHex(Digests.sha256().digest(content.getBytes(UTF_8)));
  }
}
