package io.weft.api;

import java.time.Duration;

/**
 * Lets a service's number of instances follow its load.
 *
 * @param min the fewest instances. With 0, an idle service sleeps until the next request.
 * @param max the most instances
 * @param requests how many requests in flight one instance should have, or 0 to ignore requests
 * @param cpuPercent how much of its cpus one instance should use, or 0 to ignore cpu
 * @param idle how long the load must stay lower before the count falls
 */
public record Autoscale(int min, int max, int requests, int cpuPercent, Duration idle) {
  public static final int MAX_REQUESTS = 1_000_000;

  /** An instance without {@code cpuCap} may use more than its own cpus. */
  public static final int MAX_CPU_PERCENT = 1000;

  public static final int DEFAULT_CPU_PERCENT = 70;
  public static final Duration DEFAULT_IDLE = Duration.ofMinutes(5);

  public Autoscale {
    Checks.range("max", max, 1, ServiceSpec.MAX_INSTANCES);
    Checks.range("min", min, 0, max);
    Checks.range("requests", requests, 0, MAX_REQUESTS);
    Checks.range("cpu", cpuPercent, 0, MAX_CPU_PERCENT);
    Checks.require(requests > 0 || cpuPercent > 0, "give 'requests', 'cpu' or both");
    Checks.require(idle.toSeconds() >= 1 && idle.toDays() <= 365, "idle must be from 1s to 365d");
  }

  /** Scales by requests in flight, with the default idle time. */
  public static Autoscale byRequests(int min, int max, int requests) {
    return new Autoscale(min, max, requests, 0, DEFAULT_IDLE);
  }

  /** Scales by cpu, with the default idle time. */
  public static Autoscale byCpu(int min, int max, int cpuPercent) {
    return new Autoscale(min, max, 0, cpuPercent, DEFAULT_IDLE);
  }

  public Autoscale withIdle(Duration time) {
    return new Autoscale(min, max, requests, cpuPercent, time);
  }

  /** Returns the number from {@code min} to {@code max} that is nearest to {@code instances}. */
  public int clamp(int instances) {
    return Math.max(min, Math.min(max, instances));
  }
}
