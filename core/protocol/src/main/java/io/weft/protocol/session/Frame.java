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
 * once and in order. When a session breaks, for any reason, the node sends a new {@link Join} and
 * reports all of its containers again.
 */
@Tagged
public sealed interface Frame {
  /** The wire version, which is the first byte of every frame. */
  byte VERSION = 2;

  /** Opens a session. The answer is {@link Welcome} or {@link Busy}. */
  record Join(String session, NodeProfile node) implements Frame {}

  /** The ResourceManager is the active one, but other nodes are ahead of this one. */
  record Busy() implements Frame {}

  /** Checks that the ResourceManager can reach a joining node. */
  record Probe(String session) implements Frame {}

  /**
   * A node's answer to a {@link Probe}, with the state of its containers. The state is not in the
   * {@link Join}, because a node sends that to every ResourceManager in turn until it finds the
   * active one.
   */
  record NodeStatus(List<NodeEvent> containers) implements Frame {}

  /** Accepts a {@link Join}. */
  record Welcome(long epoch, String blobUrl, long heartbeatMillis, long nodeTimeoutMillis)
      implements Frame {}

  /** A batch whose first event has the number {@code first}. An empty batch is a heartbeat. */
  record Events(String node, String session, long first, List<NodeEvent> events) implements Frame {}

  /** Ends a session. The node was told to stop, so it is likely to return. */
  record Deregister(String node, String session) implements Frame {}

  record Orders(long epoch, String session, long first, List<NodeOrder> orders) implements Frame {}

  /** Tells a node the bus address of a ResourceManager that has just become active. */
  record LeaderAnnouncement(long epoch, String address) implements Frame {}

  /**
   * Asks another ResourceManager to copy a blob. The acknowledgement comes once the blob is on that
   * ResourceManager's disk.
   */
  record ReplicateBlob(String sha256) implements Frame {}

  /**
   * Asks which content a URL or an image's tag in a container's launch must have. The answer is
   * {@link Pinned}. Two services of one version may get different answers, since a restart keeps
   * each service's pins.
   *
   * @param source the hash of the URL, or {@link Pin#sourceOf} the tag
   * @param found the content that the node has read there, which it offers as the pin; or null
   */
  record PinSource(ContainerId container, String source, @Nullable Pin found) implements Frame {}

  /** The answer to {@link PinSource}. The pin is null if no node has offered one yet. */
  record Pinned(@Nullable Pin pin) implements Frame {}

  /** A message from a node service to its gateway. The answer is {@link FromGateway}. */
  record ToGateway(String node, Blob message) implements Frame {}

  record FromGateway(Blob message) implements Frame {}

  /**
   * Asks a ResourceManager for its {@link Directory}, on its member port or over the bus.
   *
   * @param callBack an endpoint that the ResourceManager should try to connect to, or null
   */
  record Lookup(@Nullable String callBack) implements Frame {}

  /**
   * What a node needs to join the control bus.
   *
   * @param id the ResourceManager that answers
   * @param endpoints the buses of the ResourceManagers that it knows, itself included
   * @param unreachable whether the connection that the {@link Lookup} asked for has failed
   */
  record Directory(
      String cluster, String id, boolean tls, List<String> endpoints, boolean unreachable)
      implements Frame {}

  record Ack() implements Frame {}

  record Refused(Problem problem) implements Frame {}
}
