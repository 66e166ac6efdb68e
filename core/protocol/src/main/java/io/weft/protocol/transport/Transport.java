package io.weft.protocol.transport;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.session.Frame;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Requests and replies between daemons. Any frame may be lost. Futures complete on the caller's
 * loop.
 */
public interface Transport {
  /** The name under which each ResourceManager answers nodes. */
  String RESOURCE_MANAGER = "weft.rm";

  /** The name under which each node awaits a summons. */
  String ALL_NODES = "weft.nodes";

  ClusterKey key();

  /** The host and port that this process advertises. */
  String endpoint();

  /** Where the others reach what this process serves under a name. */
  default String addressOf(String name) {
    return name + "@" + endpoint();
  }

  /**
   * The future fails with a {@link Refusal} if the other side said no, and otherwise if a frame was
   * lost.
   */
  Future<Frame> request(String address, Frame frame, long timeoutMillis);

  Future<Void> serve(String address, Function<Frame, Future<Frame>> handler);

  /** The addresses of the ResourceManagers, in a steady order. Any of them may be down. */
  List<String> managers();

  /** Sends to every node, and awaits no reply. */
  void summonNodes(Frame.LeaderAnnouncement announcement);

  default Future<Void> onSummons(Consumer<Frame.LeaderAnnouncement> listener) {
    return serve(
        addressOf(ALL_NODES),
        frame -> {
          listener.accept((Frame.LeaderAnnouncement) frame);
          return Future.succeededFuture(new Frame.Ack());
        });
  }

  /** Whether anything listens at another daemon's {@link #endpoint}. */
  Future<Boolean> canConnectTo(String endpoint);

  /** Leaves word for a node that cannot be reached, not even with a reply. */
  Future<Void> postNotice(String node, Refusal refusal);

  /** Fails with the notice that was left for a node, if there is one. */
  Future<Void> checkNotice(String node);
}
