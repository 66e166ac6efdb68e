package io.weft.protocol.session;

import io.weft.api.ContainerId;
import io.weft.protocol.Blob;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Pin;
import io.weft.protocol.Problem;
import io.weft.protocol.Tagged;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request or a reply on the control bus.
 *
 * <p>A node and the ResourceManager talk in a <i>session</i>, within which numbered batches arrive
 * once and in order. Whatever breaks a session is healed by the next {@link Join}, in which the
 * node reports all that it holds.
 */
@Tagged
public sealed interface Frame {
  /** The wire version, which is the first byte of every frame. */
  byte VERSION = 2;

  /** Opens a session. The node listens on the bus at {@code busAddress}, on {@code endpoint}. */
  record Join(String session, NodeProfile node, String busAddress, String endpoint)
      implements Frame {}

  /** Shows that the ResourceManager can reach a joining node. */
  record Probe(String session) implements Frame {}

  /**
   * Answers a probe. It is no part of the join, which nodes offer to every ResourceManager in turn
   * until one is active.
   */
  record NodeStatus(List<NodeEvent> containers) implements Frame {}

  record Welcome(long epoch, String blobUrl, long heartbeatMillis, long nodeTimeoutMillis)
      implements Frame {}

  /** A batch whose first event has the number {@code first}. An empty one is a heartbeat. */
  record Events(String node, String session, long first, List<NodeEvent> events) implements Frame {}

  /** Ends a session, from a node that was told to stop and is thus likely to return. */
  record Deregister(String node, String session) implements Frame {}

  record Orders(long epoch, String session, long first, List<NodeOrder> orders) implements Frame {}

  /** A ResourceManager that has just taken over calls the nodes to its bus address. */
  record LeaderAnnouncement(long epoch, String address) implements Frame {}

  /**
   * Asks another ResourceManager to have an upload, and is acknowledged once that is on its disk.
   */
  record ReplicateBlob(String sha256) implements Frame {}

  /**
   * Asks what a container's URL must hold, and offers what the node has {@code found} there. It is
   * answered with {@link Pinned}.
   *
   * @param source the URL's hash
   */
  record PinSource(ContainerId container, String source, @Nullable Pin found) implements Frame {}

  /** It has no pin if no node has offered one yet. */
  record Pinned(@Nullable Pin pin) implements Frame {}

  /** From a node's service, and answered with {@link FromGateway}. */
  record ToGateway(String node, Blob message) implements Frame {}

  record FromGateway(Blob message) implements Frame {}

  record Ack() implements Frame {}

  record Refused(Problem problem) implements Frame {}
}
