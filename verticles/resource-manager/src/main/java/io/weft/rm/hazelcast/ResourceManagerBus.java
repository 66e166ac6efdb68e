package io.weft.rm.hazelcast;

import io.vertx.core.Vertx;
import io.weft.cluster.bus.ControlBus;
import io.weft.journal.messages.PeerTransport;
import io.weft.protocol.ClusterKey;

/**
 * How a ResourceManager reaches the other daemons.
 *
 * @param control the bus that it shares with the nodes
 * @param peers the transport to the other members of its journal's group
 */
public record ResourceManagerBus(ControlBus control, PeerTransport peers) {
  /**
   * A bus for daemons that all live in this JVM. It saves the seconds that Hazelcast takes to
   * start.
   */
  public static ResourceManagerBus local(ClusterKey key) {
    return new ResourceManagerBus(
        new ControlBus(Vertx.vertx(ControlBus.vertxOptions()), key), PeerTransport.NONE);
  }
}
