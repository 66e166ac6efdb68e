package io.weft.engine.decision;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ExitCause;
import io.weft.api.Usage;
import io.weft.protocol.report.Load;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What live containers really use, according to their nodes' last samples. Nothing here is
 * journaled.
 */
public final class UsageMeters {
  /**
   * The shortest time over which a cpu rate is computed. Samples also come whenever a log grows,
   * and a rate over so short a time would be noise.
   */
  private static final long RATE_MILLIS = 900;

  private static final class Meter {
    Usage usage = Usage.NONE;
    Load load = Load.NONE;
    long sinceMillis;
    long cpuMillisThen;

    Meter(long sinceMillis) {
      this.sinceMillis = sinceMillis;
    }
  }

  private final Map<ContainerId, Meter> meters = new HashMap<>();
  private final Map<String, Load> byNode = new HashMap<>();
  private final Map<ExitCause, Long> exits = new EnumMap<>(ExitCause.class);
  private Load total = Load.NONE;

  public Load total() {
    return total;
  }

  public Load ofNode(String node) {
    return byNode.getOrDefault(node, Load.NONE);
  }

  public Load of(ContainerId container) {
    Meter meter = meters.get(container);
    return meter == null ? Load.NONE : meter.load;
  }

  /** Empty until the container has been sampled. */
  public Optional<Load> find(ContainerId container) {
    return Optional.ofNullable(meters.get(container)).map(meter -> meter.load);
  }

  /** How many containers have ended with this cause in this epoch. */
  public long exits(ExitCause cause) {
    return exits.getOrDefault(cause, 0L);
  }

  public Usage lastSample(ContainerId container) {
    Meter meter = meters.get(container);
    return meter == null ? Usage.NONE : meter.usage;
  }

  public void sample(Container container, Usage usage, long nowMillis) {
    Meter meter =
        meters.computeIfAbsent(container.id(), first -> new Meter(container.grantedAtMillis()));
    long milliCpus = meter.load.milliCpus();
    if (nowMillis - meter.sinceMillis >= RATE_MILLIS) {
      milliCpus =
          Math.max(
              0,
              1000 * (usage.cpuMillis() - meter.cpuMillisThen) / (nowMillis - meter.sinceMillis));
      meter.sinceMillis = nowMillis;
      meter.cpuMillisThen = usage.cpuMillis();
    }
    meter.usage = usage;
    set(meter, container.node(), new Load(usage.memoryBytes(), milliCpus));
  }

  void ended(Container container, ExitCause cause) {
    exits.merge(cause, 1L, Long::sum);
    Meter meter = meters.remove(container.id());
    if (meter != null) {
      set(meter, container.node(), Load.NONE);
    }
  }

  private void set(Meter meter, String node, Load load) {
    Load change = load.minus(meter.load);
    meter.load = load;
    total = total.plus(change);
    byNode.merge(node, change, Load::plus);
    byNode.remove(node, Load.NONE);
  }
}
