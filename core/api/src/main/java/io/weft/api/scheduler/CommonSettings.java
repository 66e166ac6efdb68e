package io.weft.api.scheduler;

import io.weft.api.Durations;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that YAML queue files have in common: {@code preemption}, {@code locality}, {@code
 * maxRunningAppsPerUser} and {@code users}. A plugin that reads them through this class accepts the
 * same keys, with the same defaults, as the fair and capacity plugins.
 */
public final class CommonSettings {
  /** The largest weight or factor that a queue file may give. */
  public static final double MAX_WEIGHT = 1e9;

  private static final double DEFAULT_FAIR_SHARE_THRESHOLD = 0.5;
  private static final List<String> TOP_LEVEL_KEYS =
      List.of("queues", "preemption", "locality", "maxRunningAppsPerUser", "users");
  private static final List<String> QUEUE_KEYS =
      List.of(
          "queues",
          "guarantee",
          "weight",
          "maximum",
          "order",
          "maxRunningApps",
          "submit",
          "preemptible");

  private final Tuning tuning;
  private final @Nullable Duration guaranteeTimeout;
  private final @Nullable Duration fairShareTimeout;
  private final double fairShareThreshold;
  private final int defaultMaxRunningApps;
  private final Map<String, Integer> maxRunningAppsByUser = new HashMap<>();

  private CommonSettings(Setting root) {
    Setting locality = root.at("locality").only("nodeDelay", "rackDelay");
    Setting preemption = root.at("preemption");
    boolean preempts = preemption.text().isBlank() || preemption.flag();
    if (preemption.text().isBlank()) {
      preemption.only("grace", "guaranteeTimeout", "fairShareTimeout", "fairShareThreshold");
    }
    for (Setting user : root.at("users").entries()) {
      maxRunningAppsByUser.put(
          user.name(), user.only("maxRunningApps").require("maxRunningApps").count());
    }
    tuning =
        Tuning.DEFAULT
            .withPreemptionGrace(
                duration(preemption, "grace").orElse(Tuning.DEFAULT.preemptionGrace()))
            .withLocalityDelays(
                duration(locality, "nodeDelay").orElse(Tuning.DEFAULT.nodeDelay()),
                duration(locality, "rackDelay").orElse(Tuning.DEFAULT.rackDelay()));
    guaranteeTimeout =
        preempts ? duration(preemption, "guaranteeTimeout").orElse(Duration.ZERO) : null;
    fairShareTimeout = duration(preemption, "fairShareTimeout").orElse(null);
    fairShareThreshold =
        preemption
            .find("fairShareThreshold")
            .map(Setting::fraction)
            .orElse(DEFAULT_FAIR_SHARE_THRESHOLD);
    defaultMaxRunningApps =
        root.find("maxRunningAppsPerUser").map(Setting::count).orElse(Integer.MAX_VALUE);
  }

  /**
   * Reads the top level of a file. That may also hold {@code queues} and {@code pluginKeys}, which
   * the plugin reads itself. Any other key is refused.
   */
  public static CommonSettings read(Setting root, String... pluginKeys) {
    checkKeys(root, TOP_LEVEL_KEYS, pluginKeys);
    return new CommonSettings(root);
  }

  /**
   * Refuses a queue that has an unknown key. The known keys are those in {@code pluginKeys}, and
   * these: queues, guarantee, weight, maximum, order, maxRunningApps, submit and preemptible. The
   * plugin reads their values itself.
   */
  public static void checkQueueKeys(Setting queue, String... pluginKeys) {
    checkKeys(queue, QUEUE_KEYS, pluginKeys);
  }

  /** The preemption grace and the locality delays, for {@link SchedulingPolicy#tuning}. */
  public Tuning tuning() {
    return tuning;
  }

  /**
   * The value for {@link QueueRules#guaranteeTimeout}. It is empty if the file turns preemption
   * off.
   */
  public Optional<Duration> guaranteeTimeout() {
    return Optional.ofNullable(guaranteeTimeout);
  }

  /** The value for {@link QueueRules#fairShareTimeout}. It is empty unless the file sets it. */
  public Optional<Duration> fairShareTimeout() {
    return Optional.ofNullable(fairShareTimeout);
  }

  /** The value for {@link QueueRules#fairShareThreshold}. */
  public double fairShareThreshold() {
    return fairShareThreshold;
  }

  /** How many apps the user may run at once, for {@link SchedulingPolicy#maxRunningApps}. */
  public int maxRunningApps(String user) {
    return maxRunningAppsByUser.getOrDefault(user, defaultMaxRunningApps);
  }

  private static Optional<Duration> duration(Setting section, String key) {
    return section.find(key).map(each -> each.as(Durations::parse));
  }

  private static void checkKeys(Setting mapping, List<String> commonKeys, String... pluginKeys) {
    mapping.only(Stream.concat(commonKeys.stream(), Stream.of(pluginKeys)).toArray(String[]::new));
  }
}
