package io.weft.protocol.transport;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.session.Frame;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Carries requests and replies between daemons. Any frame may be lost. Futures complete on the
 * caller's loop.
 */
public interface Transport {
  /** The name under which each ResourceManager answers nodes. */
  String RESOURCE_MANAGER = "weft.rm";

  ClusterKey key();

  /** The host and port that this process advertises. */
  String endpoint();

  /** Returns the address at which other daemons reach what this process serves under a name. */
  default String addressOf(String name) {
    return name + "@" + endpoint();
  }

  /**
   * Sends a request. The future fails with a {@link Refusal} if the other side refused, and with
   * another exception if a frame was lost.
   */
  Future<Frame> request(String address, Frame frame, long timeoutMillis);

  /** Like the other {@code request}. The transport may build the frame on another thread. */
  default Future<Frame> request(String address, Supplier<Frame> frame, long timeoutMillis) {
    return request(address, frame.get(), timeoutMillis);
  }

  Future<Void> serve(String address, Function<Frame, Future<Frame>> handler);

  /** Returns the addresses of the ResourceManagers, in a stable order. Any of them may be down. */
  List<String> managers();

  /** Looks in the background for ResourceManagers that are new, or have moved. */
  void refreshManagers();

  /**
   * Fails with a {@link Refusal} if a ResourceManager says that it cannot connect to this process.
   * That answer needs no connection in that direction, as a reply on the bus would.
   */
  Future<Void> checkReachable();
}
