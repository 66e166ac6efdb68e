package io.weft.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.Headers;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The API listens before the ResourceManager is whole, and until its last part has stopped. */
class StartAndStopTest extends ServedApi {
  private static final String BLOB = "0".repeat(64);

  @Override
  void beginServing() {}

  @Test
  void everyRouteSaysTryAgainExceptWhileItServes() {
    assertTryAgain("rm1 is starting");

    manager.service().member().beginServing();
    assertThat(send("POST", "/api/v1/apps", SPEC).statusCode()).isEqualTo(201);

    manager.service().member().endServing();
    assertTryAgain("rm1 is stopping");
  }

  @Test
  void anotherOriginsPageMayReadTheTryAgainAndNothingElse() {
    assertThat(fromAnotherOrigin("OPTIONS").statusCode()).isEqualTo(204);
    HttpResponse<String> early = fromAnotherOrigin("GET");
    assertThat(early.statusCode()).isEqualTo(503);
    assertThat(early.headers().firstValue("Access-Control-Allow-Origin")).contains("*");

    manager.service().member().beginServing();
    assertThat(List.of(fromAnotherOrigin("OPTIONS"), fromAnotherOrigin("GET")))
        .allMatch(reply -> reply.statusCode() == 403);
  }

  private HttpResponse<String> fromAnotherOrigin(String method) {
    return send(method, "/api/v1/apps", BodyPublishers.noBody(), "Origin", "http://127.0.0.1:1");
  }

  private void assertTryAgain(String reason) {
    List<HttpResponse<String>> replies =
        List.of(
            send("POST", "/api/v1/apps", SPEC),
            send("GET", "/api/v1/cluster", ""),
            send("GET", "/ready", ""),
            send("PUT", "/internal/v1/blobs/" + BLOB, "x"),
            send("GET", "/internal/v1/blobs/" + BLOB, ""),
            send("GET", "/internal/v1/copies/" + BLOB, ""));

    assertThat(replies)
        .allSatisfy(
            reply -> {
              assertThat(reply.statusCode()).isEqualTo(503);
              assertThat(reply.body()).contains("UNAVAILABLE", reason);
              assertThat(reply.headers().firstValue(Headers.TRY_ANOTHER)).isPresent();
            });
    assertThat(send("GET", "/health", "").statusCode()).isEqualTo(200);
  }
}
