package io.weft.api.scheduler;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** A policy's settings that apply to the whole cluster. */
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

  /**
   * Whether cpus limit what fits on a node. If not, cpus are overbooked freely. Memory and named
   * resources always count.
   */
  public boolean countsCpus() {
    return countsCpus;
  }

  /** The time from the preemption notice to a master until its containers are killed. */
  public Duration preemptionGrace() {
    return preemptionGrace;
  }

  /** How long an ask waits for its preferred nodes. */
  public Duration nodeDelay() {
    return nodeDelay;
  }

  /**
   * How long an ask waits after {@link #nodeDelay} for its preferred racks, and for the racks of
   * its preferred nodes.
   */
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
