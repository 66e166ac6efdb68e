package io.weft.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;

/**
 * A service: a group of identical instances that are kept running.
 *
 * @param name the service's name
 * @param launch what each instance runs
 * @param instances how many instances to run
 * @param resources the size of each instance
 * @param singleton whether an instance must have ended before the next one starts
 * @param retries how often an instance of a new version may fail before the version is given up
 * @param settle how long a new instance must stay ready before the instance that it replaces is
 *     stopped
 * @param placement where the instances may run; they are always spread at least evenly
 * @param probation how long the first instance of a new version must stay ready before the version
 *     counts as working
 * @param keepsInstances whether an update keeps the current number of instances. If so, {@code
 *     instances} applies only when the service is new.
 */
public record ServiceSpec(
    String name,
    Launch launch,
    int instances,
    Resources resources,
    boolean singleton,
    int retries,
    Duration settle,
    Placement placement,
    Duration probation,
    boolean keepsInstances) {
  public static final int MAX_INSTANCES = 1000;
  public static final Duration DEFAULT_SETTLE = Duration.ofSeconds(1);
  public static final Duration DEFAULT_PROBATION = Duration.ofSeconds(5);

  public ServiceSpec {
    // A spec that was stored in version 1 of the format has no probation.
    probation = requireNonNullElse(probation, DEFAULT_PROBATION);
    Checks.identifier("a service's name", name);
    Checks.require(launch.serving() != null, "a service's launch needs its serving rules");
    Checks.require(!singleton || instances <= 1, "a singleton has at most 1 instance");
    Checks.require(
        singleton || !requireNonNull(launch.serving()).atMostOne(),
        "only a singleton can be at-most-one");
    Checks.range("instances", instances, 0, MAX_INSTANCES);
    Checks.containerSize(resources);
    launch.checkFits(resources);
    Checks.range("retries", retries, 0, TaskSpec.MAX_RETRIES);
    Checks.require(!placement.gang(), "only tasks can be a gang");
  }

  /**
   * Creates a service with the default probation. An update with this spec sets the number of
   * instances.
   */
  public ServiceSpec(
      String name,
      Launch launch,
      int instances,
      Resources resources,
      boolean singleton,
      int retries,
      Duration settle,
      Placement placement) {
    this(
        name,
        launch,
        instances,
        resources,
        singleton,
        retries,
        settle,
        placement,
        DEFAULT_PROBATION,
        false);
  }

  /**
   * A service that keeps its number of instances in an update, and starts with one if it is new.
   */
  public static ServiceSpec of(String name, Resources resources, Launch launch) {
    return of(name, 1, resources, launch).keepingInstances();
  }

  /**
   * Creates a service with a given number of instances. A launch without a {@link Serving} gets
   * {@link Serving#DEFAULT}. If the launch is {@link Serving#atMostOne}, the service is a
   * singleton.
   */
  public static ServiceSpec of(String name, int instances, Resources resources, Launch launch) {
    Serving serving = requireNonNullElse(launch.serving(), Serving.DEFAULT);
    return new ServiceSpec(
        name,
        launch.withServing(serving),
        instances,
        resources,
        serving.atMostOne(),
        0,
        DEFAULT_SETTLE,
        Placement.ANYWHERE);
  }

  public Serving serving() {
    return requireNonNull(launch.serving());
  }

  /** Returns a copy with this number of instances. An update with the copy sets that number. */
  public ServiceSpec withInstances(int count) {
    return new ServiceSpec(
        name, launch, count, resources, singleton, retries, settle, placement, probation, false);
  }

  /** Returns a copy with which an update keeps the current number of instances. */
  public ServiceSpec keepingInstances() {
    return new ServiceSpec(
        name, launch, instances, resources, singleton, retries, settle, placement, probation, true);
  }

  public ServiceSpec withSingleton(boolean isSingleton) {
    return new ServiceSpec(
        name,
        launch,
        instances,
        resources,
        isSingleton,
        retries,
        settle,
        placement,
        probation,
        keepsInstances);
  }

  public ServiceSpec withRetries(int newRetries) {
    return new ServiceSpec(
        name,
        launch,
        instances,
        resources,
        singleton,
        newRetries,
        settle,
        placement,
        probation,
        keepsInstances);
  }

  public ServiceSpec withSettle(Duration time) {
    return new ServiceSpec(
        name,
        launch,
        instances,
        resources,
        singleton,
        retries,
        time,
        placement,
        probation,
        keepsInstances);
  }

  public ServiceSpec withProbation(Duration time) {
    return new ServiceSpec(
        name,
        launch,
        instances,
        resources,
        singleton,
        retries,
        settle,
        placement,
        time,
        keepsInstances);
  }

  public ServiceSpec withPlacement(Placement newPlacement) {
    return new ServiceSpec(
        name,
        launch,
        instances,
        resources,
        singleton,
        retries,
        settle,
        newPlacement,
        probation,
        keepsInstances);
  }
}
