package io.weft.nm;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.weft.api.node.NodeService;
import io.weft.api.node.NodeServiceHost;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Network;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.store.NodeStore;
import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** A node that has begun to start, and is not ready. */
@ExtendWith(VertxExtension.class)
class NodeStartTest {
  private final CompletableFuture<Void> starting = new CompletableFuture<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  @Test
  void everyRequestIsToldToTryAgain(Vertx vertx, @TempDir Path folder) throws IOException {
    int port = Network.ANY_LOOPBACK_PORTS.checkPort("httpPort", 0);
    Path file = folder.resolve("nm.yaml");
    Files.writeString(
        file, "{id: a, dataDir: ., keyFile: unused, network: {httpPort: " + port + "}}");
    try (NodeStore store = NodeStore.open(folder, false)) {
      Future<String> deployment =
          vertx.deployVerticle(
              new NodeManagerVerticle(
                  NodeManagerSettings.read(file),
                  new ControlBus(vertx, new ClusterKey(new byte[32])),
                  store,
                  Isolation.polling("a test"),
                  new NodeManagerVerticle.Extensions(List.of(), List.of(new SlowService()))));
      deployment.onFailure(starting::completeExceptionally);
      starting.join();
      try {
        for (String path : List.of("/health", "/share/app-1/c-1-1/file", "/c-1-1/inquiry")) {
          HttpURLConnection reply =
              (HttpURLConnection)
                  URI.create("http://127.0.0.1:" + port + path).toURL().openConnection();
          assertThat(reply.getResponseCode()).isEqualTo(503);
          assertThat(reply.getHeaderField("Retry-After")).isEqualTo("1");
        }
      } finally {
        released.complete(null);
        deployment.otherwiseEmpty().await();
      }
    }
  }

  private final class SlowService implements NodeService {
    @Override
    public String name() {
      return "slow";
    }

    @Override
    public void start(NodeServiceHost host) throws IOException {
      starting.complete(null);
      released.join();
      throw new IOException("the test is over");
    }
  }
}
