package io.weft.nm.services;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.api.node.NodeServiceHost;
import io.weft.api.node.internal.GatewayHost;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Network;
import io.weft.protocol.Blob;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.session.Frame;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/** What a node gives each of its services. {@code gateway} may be called from any thread. */
public record NodeServiceContext(
    String node,
    Network network,
    ClusterKey key,
    Map<String, Map<String, String>> settings,
    Function<Frame, Future<Frame>> gateway) {
  NodeServiceHost hostOf(String service, Path folder) {
    return new GatewayHost() {
      @Override
      public String node() {
        return node;
      }

      @Override
      public String bindHost() {
        return network.host();
      }

      @Override
      public String advertisedHost() {
        return network.advertisedHost();
      }

      @Override
      public Path folder() {
        return folder;
      }

      @Override
      public void remove(Path tree) throws IOException {
        Disk.deleteTree(tree);
      }

      @Override
      public Map<String, String> settings() {
        return settings.getOrDefault(service, Map.of());
      }

      @Override
      public byte[] secret() {
        return key.secretOf(service);
      }

      @Override
      public byte[] askGateway(byte[] message) {
        try {
          return ((Frame.FromGateway)
                  gateway
                      .apply(new Frame.ToGateway(node, new Blob(message)))
                      .toCompletionStage()
                      .toCompletableFuture()
                      .join())
              .message()
              .bytes();
        } catch (CompletionException e) {
          throw e.getCause() instanceof Refusal refusal
              ? refusal
              : Refusal.unavailable("the ResourceManager does not answer");
        }
      }
    };
  }
}
