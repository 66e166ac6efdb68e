package io.weft.rm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.protocol.Blob;
import io.weft.protocol.ClusterKey;
import io.weft.rm.access.Token;
import io.weft.rm.service.ResourceManagerService;
import io.weft.rm.settings.ResourceManagerSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Lets the clients of another cluster manager in. A ResourceManager finds it in an add-on, by
 * {@link java.util.ServiceLoader}.
 */
public interface Gateway extends AutoCloseable {
  /** The ResourceManager that the gateway runs in. */
  record Host(
      Vertx vertx,
      ResourceManagerService service,
      ResourceManagerSettings settings,
      ClusterKey key) {}

  /** A request of the gateway's REST API. The HTTP API has checked its token. */
  record Request(
      Token token, String method, String path, Map<String, List<String>> parameters, String body) {}

  /** The {@code body} is sent as JSON. */
  record Reply(int status, @Nullable String location, @Nullable Object body) {}

  /** Begins to listen, and returns its ports by name. This blocks. */
  Map<String, Integer> start(Host host) throws IOException;

  Future<Reply> serve(Request request);

  /** By name, the files with which a stock client acts as a token's user. */
  Future<Map<String, Blob>> clientFiles(Token token);

  /** Answers a call from the gateway's own service on a node. */
  Future<Blob> handleNodeCall(String node, Blob message);

  @Override
  void close();
}
