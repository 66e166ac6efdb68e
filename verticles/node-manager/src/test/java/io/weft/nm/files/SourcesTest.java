package io.weft.nm.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.junit5.VertxExtension;
import io.weft.nm.launch.LaunchFailure;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(VertxExtension.class)
class SourcesTest {
  private final AtomicInteger flakyRequests = new AtomicInteger();
  private final Sources sources =
      new Sources(
          100,
          (url, user, sockets) -> new ByteArrayInputStream(new byte[101]),
          List::of,
          new HttpSource(new Proxies(Map.of()), new Connector(InetAddress::getAllByName, null)));
  private String server;
  @TempDir Path folder;

  @BeforeEach
  void serve(Vertx vertx) {
    HttpServer http =
        vertx
            .createHttpServer()
            .requestHandler(
                request -> {
                  HttpServerResponse response = request.response();
                  switch (request.path()) {
                    case "/flaky" ->
                        response
                            .setStatusCode(flakyRequests.incrementAndGet() == 1 ? 503 : 200)
                            .end(String.valueOf(request.getHeader("Authorization")));
                    case "/moved" ->
                        response.setStatusCode(302).putHeader("Location", request.query()).end();
                    case "/large" -> response.setChunked(true).end("x".repeat(101));
                    default -> response.setStatusCode(404).end();
                  }
                })
            .listen(0, "127.0.0.1")
            .await();
    server = "127.0.0.1:" + http.actualPort();
  }

  @Test
  void aTransientFaultIsRetriedAndARedirectIsFollowed() throws IOException {
    sources.read(
        new Sources.Request(
            "http://a:b@" + server + "/moved?/flaky", "user", null, Map.of(), () -> true),
        folder.resolve("draft"));

    assertThat(folder.resolve("draft")).hasContent("Basic YTpi");
  }

  @ParameterizedTest
  @CsvSource({
    "http://SERVER/absent, HTTP 404",
    "http://SERVER/large, over 100 B",
    "http://SERVER/moved?file:/etc/passwd, URL of another kind",
    "file:/dev/zero, no plain file",
    "other://host/file, over 100 B"
  })
  void anUnusableSourceIsALaunchFailure(String url, String cause) {
    assertThatThrownBy(
            () ->
                sources.read(
                    new Sources.Request(
                        url.replace("SERVER", server), "user", null, Map.of(), () -> true),
                    folder.resolve("draft")))
        .isInstanceOf(LaunchFailure.class)
        .hasMessageContaining(cause);
  }
}
