package io.weft.web.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.ext.web.Router;
import io.vertx.junit5.VertxExtension;
import io.weft.api.Sizes;
import io.weft.web.http.Exchange;
import io.weft.web.http.MemoryQuota;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(VertxExtension.class)
class ViewerTest {
  private static final Buffer CHANGE = Buffer.buffer(new byte[1 << 16]);

  @Test
  void aViewerThatStopsReadingIsDroppedAndAnotherIsNot(Vertx vertx) throws IOException {
    Set<String> dropped = ConcurrentHashMap.newKeySet();
    Router router = Router.router(vertx);
    router
        .route()
        .handler(
            routing -> {
              Exchange exchange = new Exchange(routing);
              exchange.chargeTo(new MemoryQuota("open streams", Sizes.GIB, Duration.ZERO));
              Viewer viewer = new Viewer(exchange);
              vertx.setPeriodic(10, due -> viewer.send(CHANGE, () -> CHANGE));
              exchange.whenOver(() -> dropped.add(routing.normalizedPath()));
            });
    int port =
        vertx.createHttpServer().requestHandler(router).listen(0, "127.0.0.1").await().actualPort();

    try (Socket reading = new Socket("127.0.0.1", port);
        Socket stalled = new Socket("127.0.0.1", port)) {
      reading
          .getOutputStream()
          .write("GET /reading HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
      stalled
          .getOutputStream()
          .write("GET /stalled HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .until(
              () ->
                  reading.getInputStream().readNBytes(CHANGE.length()).length == 0
                      || !dropped.isEmpty());

      assertThat(dropped).containsExactly("/stalled");
    }
  }
}
