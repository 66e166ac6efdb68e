package io.weft.container.link;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetClient;
import io.vertx.junit5.VertxExtension;
import io.weft.protocol.bus.InstanceReply;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(VertxExtension.class)
class LinkSocketTest {
  @Test
  void aNewerVersionClosesTheLinkAndIsNamed(Vertx vertx) throws Exception {
    CompletableFuture<String> closed = new CompletableFuture<>();
    int port =
        vertx
            .createNetServer()
            .connectHandler(
                connection -> {
                  LinkSocket<ToContainer> link =
                      new LinkSocket<>(connection, ToContainer.class, closed::complete);
                  link.receive(ToNode.class, message -> {}, () -> {});
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();

    NetClient client = vertx.createNetClient();
    client
        .connect(port, "127.0.0.1")
        .await()
        .write(Buffer.buffer().appendInt(1).appendByte((byte) 2));

    assertThat(closed.get(60, SECONDS)).contains("format version 2");
    client.close().await();
  }

  @Test
  void aLinkThatIsNotReadClosesOnceAllLinksHoldTooMuch(Vertx vertx) throws Exception {
    CompletableFuture<String> closed = new CompletableFuture<>();
    UnsentBytes ofAllLinks = new UnsentBytes(2 << 20);
    ToNode message = new ToNode.Reply(1, InstanceReply.of("x".repeat(1 << 19)));
    int port =
        vertx
            .createNetServer()
            .connectHandler(
                connection -> {
                  LinkSocket<ToNode> link =
                      new LinkSocket<>(connection, ToNode.class, closed::complete, ofAllLinks);
                  // Half of what one link may hold by itself.
                  for (int sent = 0; sent < 64; sent++) {
                    link.send(message);
                  }
                })
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();

    try (Socket silent = new Socket()) {
      silent.connect(new InetSocketAddress("127.0.0.1", port));
      assertThat(closed.get(60, SECONDS)).contains("the node needs the memory");
    }
  }
}
