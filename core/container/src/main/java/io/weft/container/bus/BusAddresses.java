package io.weft.container.bus;

import io.vertx.core.spi.cluster.NodeInfo;
import io.weft.api.ContainerId;
import io.weft.protocol.bus.Routes;

/** How the members of a bus are named, and the addresses that they keep for themselves. */
final class BusAddresses {
  /** Followed by a node id, it leads to that member alone. It is never announced. */
  static final String DIRECT = "__weft.to:";

  /** Followed by an address, it gets a copy of each message to that address. */
  static final String TAP = "__weft.tap:";

  private BusAddresses() {}

  /** It holds the endpoint, so that a reply finds its way whatever the routes say. */
  static String nodeId(ContainerId container, String endpoint) {
    return container + "@" + endpoint;
  }

  static String nodeId(Routes routes) {
    return nodeId(routes.container(), routes.endpoint());
  }

  static NodeInfo whereIs(String nodeId) {
    int colon = nodeId.lastIndexOf(':');
    return new NodeInfo(
        nodeId.substring(nodeId.indexOf('@') + 1, colon),
        Integer.parseInt(nodeId.substring(colon + 1)),
        null);
  }
}
