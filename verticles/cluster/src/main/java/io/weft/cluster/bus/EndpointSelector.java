package io.weft.cluster.bus;

import io.vertx.core.Completable;
import io.vertx.core.eventbus.impl.clustered.NodeSelector;
import io.vertx.core.spi.cluster.ClusteredNode;
import io.vertx.core.spi.cluster.NodeInfo;
import io.weft.cluster.host.Network;
import java.net.InetSocketAddress;
import java.util.List;

/**
 * Routes the control bus's messages. Every address ends in {@code @HOST:PORT}, and that endpoint is
 * its daemon's node id, so no route is looked up or kept.
 */
public final class EndpointSelector implements NodeSelector {
  public static NodeInfo nodeInfo(String endpoint) {
    InetSocketAddress address = Network.parseAddress(endpoint);
    return new NodeInfo(address.getHostString(), address.getPort(), null);
  }

  @Override
  public void init(ClusteredNode node) {
    // Nothing is ever asked of the cluster manager.
  }

  @Override
  public void eventBusStarted() {
    // There is no state to set up.
  }

  @Override
  public void selectForSend(String address, Completable<String> target) {
    target.succeed(endpointIn(address));
  }

  @Override
  public void selectForPublish(String address, Completable<Iterable<String>> targets) {
    targets.succeed(List.of(endpointIn(address)));
  }

  private static String endpointIn(String address) {
    return address.substring(address.lastIndexOf('@') + 1);
  }
}
