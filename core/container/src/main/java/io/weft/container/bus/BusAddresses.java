package io.weft.container.bus;

import io.vertx.core.spi.cluster.NodeInfo;
import io.weft.api.ContainerId;
import io.weft.protocol.bus.Routes;
import java.util.Optional;

/**
 * The ids of a bus's members, which Vert.x calls node ids, and the addresses that Weft reserves.
 */
final class BusAddresses {
  /**
   * This prefix and a node id form an address of that member alone. Such an address is never
   * announced.
   */
  static final String DIRECT = "__weft.to:";

  private BusAddresses() {}

  /** Whether an address is one of Weft's own, or one at which Vert.x awaits a reply. */
  static boolean isInternal(String address) {
    return address.startsWith("__weft.") || address.startsWith("__vertx.reply.");
  }

  /** A node id includes the endpoint, so that a reply finds its way whatever the routes say. */
  static String nodeId(ContainerId container, String endpoint) {
    return container + "@" + endpoint;
  }

  static String nodeId(Routes routes) {
    return nodeId(routes.container(), routes.endpoint());
  }

  static NodeInfo nodeInfo(String nodeId) {
    int colon = nodeId.lastIndexOf(':');
    return new NodeInfo(
        nodeId.substring(nodeId.indexOf('@') + 1, colon),
        Integer.parseInt(nodeId.substring(colon + 1)),
        null);
  }

  /** Empty if the text is not a node id. */
  static Optional<ContainerId> containerOf(String nodeId) {
    return ContainerId.parse(nodeId.substring(0, Math.max(0, nodeId.indexOf('@'))));
  }
}
