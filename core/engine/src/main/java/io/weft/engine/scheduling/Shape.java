package io.weft.engine.scheduling;

import io.weft.api.Ask;
import io.weft.api.Resources;
import io.weft.protocol.NodeProfile;
import java.util.List;
import java.util.Map;

/**
 * All that decides whether a container fits a node and a queue's limits.
 *
 * @param size without any resource that the policy does not count
 */
record Shape(Resources size, List<String> labels, boolean master) {
  /** How many fit into an amount. */
  int timesIn(Resources room) {
    long times =
        Math.min(
            timesIn(room.memoryBytes(), size.memoryBytes()),
            timesIn(room.milliCpus(), size.milliCpus()));
    for (Map.Entry<String, Long> count : size.counts().entrySet()) {
      times = Math.min(times, timesIn(room.count(count.getKey()), count.getValue()));
    }
    return (int) Math.min(times, Ask.MAX_COUNT);
  }

  boolean suits(NodeProfile node) {
    return labels.isEmpty() || node.labels().containsAll(labels);
  }

  private static long timesIn(long room, long need) {
    return need == 0 ? Long.MAX_VALUE : Math.max(0, room / need);
  }
}
