package io.weft.engine.scheduling;

import io.weft.api.Ask;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.protocol.NodeProfile;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Stream;

/**
 * All that decides whether a container fits a node and a queue's limits. Requests of equal shape
 * share one bit in a {@link Mask}.
 *
 * @param size the container's size, without any resource that the policy does not count
 * @param needs what else the node must offer, as {@link Shapes#shared} gives it
 * @param master whether the container is a master, and so counts against the queues' master limits
 */
record Shape(Resources size, NodeNeeds needs, boolean master) {
  /** How many containers of this shape fit into an amount. */
  int timesIn(Resources amount) {
    long times =
        Math.min(
            timesIn(amount.memoryBytes(), size.memoryBytes()),
            timesIn(amount.milliCpus(), size.milliCpus()));
    for (Map.Entry<String, Long> count : size.counts().entrySet()) {
      times = Math.min(times, timesIn(amount.count(count.getKey()), count.getValue()));
    }
    return (int) Math.min(times, Ask.MAX_COUNT);
  }

  /** How many containers of this shape the nodes could hold at once if they held nothing else. */
  int timesInEmpty(Collection<Node> nodes, Placement.Spread spread) {
    Stream<NodeProfile> fit =
        nodes.stream()
            .map(Node::profile)
            .filter(node -> needs.areMetBy(node) && size.fitsIn(node.capacity()));
    long times =
        switch (spread) {
          case ONE_PER_NODE -> fit.count();
          case ONE_PER_RACK -> fit.map(NodeProfile::rack).distinct().count();
          case NONE, EVEN -> fit.mapToLong(node -> timesIn(node.capacity())).sum();
        };
    return (int) Math.min(Integer.MAX_VALUE, times);
  }

  private static long timesIn(long amount, long need) {
    return need == 0 ? Long.MAX_VALUE : Math.max(0, amount / need);
  }
}
