package io.weft.api.scheduler;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** What a policy sets for the whole cluster. */
public final class Tuning {
  public static final Tuning DEFAULT =
      new Tuning(true, Duration.ofSeconds(10), Duration.ofSeconds(1), Duration.ofSeconds(1));

  private final boolean countsCpus;
  private final Duration preemptionGrace;
  private final Duration nodeDelay;
  private final Duration rackDelay;

  private Tuning(
      boolean countsCpus, Duration preemptionGrace, Duration nodeDelay, Duration rackDelay) {
    this.countsCpus = countsCpus;
    this.preemptionGrace = requireNonNull(preemptionGrace);
    this.nodeDelay = requireNonNull(nodeDelay);
    this.rackDelay = requireNonNull(rackDelay);
  }

  /** If not, cpus are overbooked freely. Memory and named resources always count. */
  public boolean countsCpus() {
    return countsCpus;
  }

  /** The time from a master's notice until its containers are killed. */
  public Duration preemptionGrace() {
    return preemptionGrace;
  }

  /** How long an ask holds out for the nodes that it prefers. */
  public Duration nodeDelay() {
    return nodeDelay;
  }

  /** How long it then holds out for their racks, and the racks that it prefers. */
  public Duration rackDelay() {
    return rackDelay;
  }

  public Tuning withCountsCpus(boolean counts) {
    return new Tuning(counts, preemptionGrace, nodeDelay, rackDelay);
  }

  public Tuning withPreemptionGrace(Duration grace) {
    return new Tuning(countsCpus, grace, nodeDelay, rackDelay);
  }

  public Tuning withLocalityDelays(Duration node, Duration rack) {
    return new Tuning(countsCpus, preemptionGrace, node, rack);
  }
}
