package io.weft.nm.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A node's uploads, with the test in the place of the ResourceManager. */
class BlobClientTest {
  private final Vertx vertx = Vertx.vertx();
  private final BlobClient blobs =
      new BlobClient(new ControlBus(vertx, new ClusterKey(new byte[32])));
  private final Queue<Refusal> refusals = new ConcurrentLinkedQueue<>();
  private final Queue<String> stored = new ConcurrentLinkedQueue<>();
  private Path file;

  @BeforeEach
  void listen(@TempDir Path folder) throws IOException {
    file = Files.writeString(folder.resolve("saved.zip"), "content");
    int port =
        vertx
            .createHttpServer()
            .requestHandler(this::answer)
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
    blobs.setUrl("http://127.0.0.1:" + port);
  }

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void anUploadOutlastsTheResourceManagersOwnFailures() {
    refusals.addAll(List.of(Refusal.failed("it failed"), Refusal.unavailable("it is starting")));

    blobs.upload(file, "hash", "", failure -> true).await();

    assertThat(stored).containsExactly("content");
  }

  @Test
  void anUploadThatIsTooLargeIsNotRepeated() {
    refusals.add(new Refusal(Refusal.Kind.TOO_LARGE, "over the limit"));

    assertThatThrownBy(() -> blobs.upload(file, "hash", "", failure -> true).await())
        .hasMessage("over the limit");
    assertThat(stored).isEmpty();
  }

  private void answer(HttpServerRequest request) {
    Refusal refusal = refusals.poll();
    if (refusal != null) {
      request.response().setStatusCode(500).end(Buffer.buffer(Codec.encode(Problem.of(refusal))));
      return;
    }
    request.response().writeContinue();
    request
        .body()
        .onSuccess(
            body -> {
              stored.add(body.toString());
              request.response().end();
            });
  }
}
