package io.weft.engine.autoscale;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Usage;
import io.weft.engine.decision.Ledger;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.traffic.ServiceMeter;
import io.weft.engine.traffic.Source;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Turns the meters of one service and of its instances into samples of its load. */
final class LoadSampler {
  /** A JVM that has just become ready goes on loading and compiling classes for about this long. */
  static final long WARM_UP_MILLIS = 20_000;

  private final Ledger ledger;
  private final NodeLiveness liveness;
  private Map<ContainerId, Long> readyMillis = Map.of();
  private long reportsSeen;

  LoadSampler(Ledger ledger, NodeLiveness liveness) {
    this.ledger = ledger;
    this.liveness = liveness;
  }

  ServiceLoad sample(
      ServiceMeter traffic, List<Container> ready, boolean proxiesReport, long elapsedMillis) {
    Map<ContainerId, Long> before = readyMillis;
    readyMillis = new HashMap<>();
    ready.forEach(
        each ->
            readyMillis.put(
                each.id(), before.getOrDefault(each.id(), -elapsedMillis) + elapsedMillis));
    List<Container> warm = ready.stream().filter(this::isWarm).toList();
    boolean hadTraffic = traffic.reports() != reportsSeen;
    reportsSeen = traffic.reports();
    return new ServiceLoad(
        // A sum would count twice each HTTP request that a verticle passes on over its own bus.
        Math.max(traffic.inFlight(Source.PROXY), traffic.inFlight(Source.BUS)),
        warm.stream().mapToLong(each -> ledger.meters().of(each.id()).milliCpus()).sum(),
        ready.size(),
        ready.size() - warm.size(),
        hadTraffic,
        proxiesReport && ready.stream().map(Container::node).allMatch(liveness::isInTouch));
  }

  private boolean isWarm(Container instance) {
    return readyMillis.getOrDefault(instance.id(), 0L) >= WARM_UP_MILLIS
        && !ledger.meters().lastSample(instance.id()).equals(Usage.NONE);
  }
}
