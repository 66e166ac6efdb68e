package io.weft.engine.decision;

import java.time.Duration;
import java.util.Set;

/**
 * The engine's settings, and its fixed limits.
 *
 * @param nodeTimeout how long a node may be silent before it is lost
 * @param restartGrace how much longer nodes get to find a ResourceManager that has just started, or
 *     was paused
 * @param massLossGrace how long no node is declared lost while most nodes are silent
 * @param masterAttempts how often an app's master may fail
 * @param liveApps how many apps may be pending or running
 * @param finishedApps how many finished apps are remembered
 * @param finishedAge how long a finished app is remembered
 * @param quotas the limits for each user, and for logs
 * @param state how much of the ResourceManager's memory users may take
 * @param managerPorts where the ResourceManagers listen, which no app may claim
 * @param alerts where alerts about the cluster go
 */
public record EngineLimits(
    Duration nodeTimeout,
    Duration restartGrace,
    Duration massLossGrace,
    int masterAttempts,
    int liveApps,
    int finishedApps,
    Duration finishedAge,
    Quotas quotas,
    StateLimits state,
    Set<Integer> managerPorts,
    AlertSettings alerts) {
  public static final EngineLimits DEFAULT =
      new EngineLimits(
          Duration.ofSeconds(10),
          Duration.ofSeconds(30),
          Duration.ofMinutes(5),
          3,
          10_000,
          1000,
          Duration.ofDays(30),
          Quotas.DEFAULT,
          StateLimits.NONE);

  /** How long a master may hold a granted container without launching it. */
  public static final Duration LAUNCH_TIMEOUT = Duration.ofMinutes(1);

  /** How long an external master may be disconnected before its app fails. */
  public static final Duration EXTERNAL_MASTER_TIMEOUT = Duration.ofMinutes(1);

  public static final int KINDS_OF_ASK = 1000;
  public static final int SIZES_PER_USER = 2000;
  public static final int VOLUMES_PER_USER = 1000;
  public static final int RERUNS = 100;
  public static final int NODES = 20_000;
  public static final int CONTAINERS_PER_APP = 1_000_000;

  public static final int CHECKPOINT_BYTES = 1 << 20;
  static final int ENDED_INSTANCES_PER_APP = 100;
  public static final int LOCKS_PER_CONTAINER = 10_000;
  public static final int RECEIPTS_PER_CONTAINER = 10_000;
  public static final Duration LOST_NODE_RETENTION = Duration.ofDays(1);

  /** Creates the limits of a cluster whose ResourceManagers have no ports and no webhooks. */
  public EngineLimits(
      Duration nodeTimeout,
      Duration restartGrace,
      Duration massLossGrace,
      int masterAttempts,
      int liveApps,
      int finishedApps,
      Duration finishedAge,
      Quotas quotas,
      StateLimits state) {
    this(
        nodeTimeout,
        restartGrace,
        massLossGrace,
        masterAttempts,
        liveApps,
        finishedApps,
        finishedAge,
        quotas,
        state,
        Set.of(),
        AlertSettings.NONE);
  }

  public EngineLimits withManagerPorts(Set<Integer> ports) {
    return with(ports, alerts);
  }

  public EngineLimits withAlerts(AlertSettings settings) {
    return with(managerPorts, settings);
  }

  private EngineLimits with(Set<Integer> ports, AlertSettings settings) {
    return new EngineLimits(
        nodeTimeout,
        restartGrace,
        massLossGrace,
        masterAttempts,
        liveApps,
        finishedApps,
        finishedAge,
        quotas,
        state,
        ports,
        settings);
  }

  public long heartbeatMillis() {
    return Math.min(1000, nodeTimeout.toMillis() / 5);
  }
}
