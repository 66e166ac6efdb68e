package io.weft.protocol.transport;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.session.Frame;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Carries requests and replies between daemons. Any frame may be lost. Futures complete on the
 * caller's loop.
 */
public interface Transport {
  /** The name under which each ResourceManager answers nodes. */
  String RESOURCE_MANAGER = "weft.rm";

  /** The name under which each node listens for the announcement of a new leader. */
  String ALL_NODES = "weft.nodes";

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

  Future<Void> serve(String address, Function<Frame, Future<Frame>> handler);

  /** Returns the addresses of the ResourceManagers, in a stable order. Any of them may be down. */
  List<String> managers();

  /** Tells every node of a new active ResourceManager, and waits for no reply. */
  void announceLeader(Frame.LeaderAnnouncement announcement);

  default Future<Void> onLeaderAnnouncement(Consumer<Frame.LeaderAnnouncement> listener) {
    return serve(
        addressOf(ALL_NODES),
        frame -> {
          listener.accept((Frame.LeaderAnnouncement) frame);
          return Future.succeededFuture(new Frame.Ack());
        });
  }

  /** Whether anything listens at another daemon's {@link #endpoint}. */
  Future<Boolean> canConnectTo(String endpoint);

  /**
   * Stores a refusal for a node that cannot be reached, not even by a reply. The node finds the
   * refusal with {@link #checkNotice}.
   */
  Future<Void> postNotice(String node, Refusal refusal);

  /** Fails with the refusal that {@link #postNotice} stored for a node, if there is one. */
  Future<Void> checkNotice(String node);
}
