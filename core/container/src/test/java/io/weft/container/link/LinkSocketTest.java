package io.weft.container.link;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.junit5.VertxExtension;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(VertxExtension.class)
class LinkSocketTest {
  @Test
  void aNewerVersionClosesTheLinkAndIsNamed(Vertx vertx) throws Exception {
    CompletableFuture<Optional<String>> closed = new CompletableFuture<>();
    int port =
        vertx
            .createNetServer()
            .connectHandler(
                connection -> {
                  LinkSocket<Down> link = new LinkSocket<>(connection, Down.class);
                  link.receive(Up.class, message -> {}, () -> closed.complete(link.complaint()));
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();

    NetClient client = vertx.createNetClient();
    client
        .connect(port, "127.0.0.1")
        .await()
        .write(Buffer.buffer().appendInt(1).appendByte((byte) 2));

    assertThat(closed.get(60, SECONDS).orElseThrow()).contains("format version 2");
    client.close().await();
  }
}
