package io.weft.api.scheduler.internal;

import io.weft.api.Durations;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Tuning;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys that the two plugins' YAML files have in common.
 *
 * @param guaranteeTimeout null for never
 * @param fairShareTimeout null for never
 */
public record ShortForm(
    Tuning tuning,
    @Nullable Duration guaranteeTimeout,
    @Nullable Duration fairShareTimeout,
    double fairShareThreshold,
    AppsPerUser appsPerUser) {
  public static final double MAX_WEIGHT = 1e9;
  public static final double DEFAULT_THRESHOLD = 0.5;

  /** How many apps each user may run at once. */
  public record AppsPerUser(int usually, Map<String, Integer> exceptions) {
    public int of(String user) {
      return exceptions.getOrDefault(user, usually);
    }
  }

  /** Reads the top level, which may also hold {@code queues} and the plugin's own keys. */
  public static ShortForm read(Setting root, String... ownKeys) {
    root.only(
        with(
            List.of("queues", "preemption", "locality", "maxRunningAppsPerUser", "users"),
            ownKeys));
    Setting locality = root.at("locality").only("nodeDelay", "rackDelay");
    Setting preemption = root.at("preemption");
    boolean preempts = preemption.text().isBlank() || preemption.flag();
    if (preemption.text().isBlank()) {
      preemption.only("grace", "guaranteeTimeout", "fairShareTimeout", "fairShareThreshold");
    }
    Map<String, Integer> users = new HashMap<>();
    root.at("users")
        .entries()
        .forEach(
            user ->
                users.put(
                    user.name(), count(user.only("maxRunningApps").require("maxRunningApps"))));
    return new ShortForm(
        Tuning.DEFAULT
            .withPreemptionGrace(
                duration(preemption, "grace").orElse(Tuning.DEFAULT.preemptionGrace()))
            .withLocalityDelays(
                duration(locality, "nodeDelay").orElse(Tuning.DEFAULT.nodeDelay()),
                duration(locality, "rackDelay").orElse(Tuning.DEFAULT.rackDelay())),
        preempts ? duration(preemption, "guaranteeTimeout").orElse(Duration.ZERO) : null,
        duration(preemption, "fairShareTimeout").orElse(null),
        preemption.find("fairShareThreshold").map(ShortForm::fraction).orElse(DEFAULT_THRESHOLD),
        new AppsPerUser(
            root.find("maxRunningAppsPerUser").map(ShortForm::count).orElse(Integer.MAX_VALUE),
            users));
  }

  /** Checks one queue's keys. */
  public static Setting queue(Setting queue, String... ownKeys) {
    return queue.only(
        with(
            List.of(
                "queues",
                "guarantee",
                "weight",
                "maximum",
                "order",
                "maxRunningApps",
                "submit",
                "preemptible"),
            ownKeys));
  }

  public static int count(Setting count) {
    return count.integer(0, Integer.MAX_VALUE);
  }

  /** Reads {@code 0.5} or {@code 50%}. */
  public static double fraction(Setting fraction) {
    String text = fraction.value();
    return text.endsWith("%")
        ? fraction.withText(text.substring(0, text.length() - 1)).number(0, 100) / 100
        : fraction.number(0, 1);
  }

  private static Optional<Duration> duration(Setting section, String key) {
    return section.find(key).map(each -> each.as(Durations::parse));
  }

  private static String[] with(List<String> common, String... own) {
    return Stream.concat(common.stream(), Stream.of(own)).toArray(String[]::new);
  }
}
