package io.weft.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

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
 * @param perNode whether each node that fits the placement runs one instance, whatever {@code
 *     instances} says
 * @param expose the ports that the proxy opens to clients outside the cluster
 * @param canary how many instances of a new version run beside the old ones until the update is
 *     promoted, or 0 to update at once
 * @param autoscale how the number of instances follows the load, or null to leave it to the owner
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
    boolean keepsInstances,
    boolean perNode,
    List<Expose> expose,
    int canary,
    @Nullable Autoscale autoscale) {
  public static final int MAX_INSTANCES = 1000;
  public static final Duration DEFAULT_SETTLE = Duration.ofSeconds(1);
  public static final Duration DEFAULT_PROBATION = Duration.ofSeconds(5);

  private static final int MAX_EXPOSED = 32;

  public ServiceSpec {
    // A spec that was stored in version 1 of the format has neither of these.
    probation = requireNonNullElse(probation, DEFAULT_PROBATION);
    expose = List.copyOf(requireNonNullElse(expose, List.of()));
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
    Checks.require(!singleton || !perNode, "a singleton cannot run on every node");
    Checks.range("the number of exposed ports", expose.size(), 0, MAX_EXPOSED);
    List<String> ports = requireNonNull(launch.serving()).ports();
    for (Expose each : expose) {
      Checks.require(
          ports.contains(each.to()), "'" + each.to() + "' is exposed, but the ports are " + ports);
    }
    Checks.range("canary", canary, 0, MAX_INSTANCES);
    Serving serving = requireNonNull(launch.serving());
    Checks.require(
        canary == 0 || (!singleton && !perNode && serving.volumes().isEmpty()),
        "a canary runs beside the old instances, which a singleton, a per-node service and a service with volumes cannot");
    if (autoscale != null) {
      Checks.require(!perNode, "a per-node service has no number of instances to scale");
      Checks.require(
          keepsInstances || instances == autoscale.clamp(instances),
          "%s autoscales from %d to %d instances, not %d; choose a number in that range, or change the range"
              .formatted(name, autoscale.min(), autoscale.max(), instances));
      Checks.require(
          !singleton || autoscale.max() == 1,
          "a singleton has at most 1 instance, so its max must be 1");
      Checks.require(
          autoscale.min() > 0 || !ports.isEmpty(),
          "with min 0, a request to one of the service's ports has to wake it, and it has no port");
    }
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
        false,
        false,
        List.of(),
        0,
        null);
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

  /**
   * Whether an instance can never run beside its successor, since both need the same volume, or the
   * same port on the same node.
   */
  public boolean replacesInPlace() {
    return !serving().volumes().isEmpty() || (perNode && !serving().fixedPorts().isEmpty());
  }

  /** Whether the service goes without instances while it is idle. */
  public boolean scalesToZero() {
    return autoscale != null && autoscale.min() == 0;
  }

  /** Whether the service has scaled to zero, and waits for a request. */
  public boolean isAsleep() {
    return scalesToZero() && instances == 0;
  }

  /** The most instances that the service may want without another change by its owner. */
  public int maxInstances() {
    return autoscale == null ? instances : autoscale.max();
  }

  /**
   * Returns a copy with another version's number of instances, or the nearest that this one allows.
   * A service that no request would wake does not take the 0 of one that sleeps.
   */
  public ServiceSpec withInstancesOf(ServiceSpec other) {
    int count = other.isAsleep() && !scalesToZero() ? Math.max(1, instances) : other.instances;
    int allowed = autoscale == null ? count : autoscale.clamp(count);
    return withInstances(singleton ? Math.min(1, allowed) : allowed);
  }

  /** Returns a copy with this number of instances. An update with the copy sets that number. */
  public ServiceSpec withInstances(int count) {
    return with(
        copy -> {
          copy.instances = count;
          copy.keepsInstances = false;
        });
  }

  /** Returns a copy with which an update keeps the current number of instances. */
  public ServiceSpec keepingInstances() {
    return with(copy -> copy.keepsInstances = true);
  }

  public ServiceSpec withSingleton(boolean isSingleton) {
    return with(copy -> copy.singleton = isSingleton);
  }

  public ServiceSpec withRetries(int newRetries) {
    return with(copy -> copy.retries = newRetries);
  }

  public ServiceSpec withSettle(Duration time) {
    return with(copy -> copy.settle = time);
  }

  public ServiceSpec withProbation(Duration time) {
    return with(copy -> copy.probation = time);
  }

  public ServiceSpec withPlacement(Placement newPlacement) {
    return with(copy -> copy.placement = newPlacement);
  }

  public ServiceSpec withPerNode(boolean onEveryNode) {
    return with(copy -> copy.perNode = onEveryNode);
  }

  public ServiceSpec withExpose(List<Expose> exposed) {
    return with(copy -> copy.expose = exposed);
  }

  public ServiceSpec withCanary(int count) {
    return with(copy -> copy.canary = count);
  }

  public ServiceSpec withAutoscale(@Nullable Autoscale rules) {
    return with(copy -> copy.autoscale = rules);
  }

  private ServiceSpec with(Consumer<Copy> change) {
    Copy copy = new Copy(this);
    change.accept(copy);
    return new ServiceSpec(
        name,
        launch,
        copy.instances,
        resources,
        copy.singleton,
        copy.retries,
        copy.settle,
        copy.placement,
        copy.probation,
        copy.keepsInstances,
        copy.perNode,
        copy.expose,
        copy.canary,
        copy.autoscale);
  }

  /** The components that a copy may change. */
  private static final class Copy {
    int instances;
    boolean singleton;
    int retries;
    Duration settle;
    Placement placement;
    Duration probation;
    boolean keepsInstances;
    boolean perNode;
    List<Expose> expose;
    int canary;
    @Nullable Autoscale autoscale;

    Copy(ServiceSpec original) {
      instances = original.instances;
      singleton = original.singleton;
      retries = original.retries;
      settle = original.settle;
      placement = original.placement;
      probation = original.probation;
      keepsInstances = original.keepsInstances;
      perNode = original.perNode;
      expose = original.expose;
      canary = original.canary;
      autoscale = original.autoscale;
    }
  }
}
