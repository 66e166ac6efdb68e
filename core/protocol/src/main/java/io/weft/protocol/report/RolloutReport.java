package io.weft.protocol.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far an app's services are from what their owner wants.
 *
 * @param revision rises with every change
 * @param version what the instances should run
 * @param reachedRevision the last revision whose instances were all ready, or 0
 * @param rejection the last version that failed and was reverted, or null
 * @param services in the spec's order
 * @param exposure null if the app exposes no port
 * @param canary null unless an update waits for its promotion
 */
public record RolloutReport(
    int revision,
    int version,
    int reachedRevision,
    @Nullable Rejection rejection,
    List<Service> services,
    @Nullable Exposure exposure,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Canary canary) {

  /**
   * An update that waits for its promotion. Meanwhile each service's {@code instances} counts only
   * those of the stable version.
   *
   * @param revision the revision that started the canaries
   * @param ready whether the update may be promoted
   * @param instances by service, how many canaries should run
   */
  public record Canary(
      int revision, int stableVersion, boolean ready, Map<String, Integer> instances) {}

  /** How many canaries a service should have. */
  public int canariesOf(Service service) {
    return canary == null ? 0 : canary.instances().getOrDefault(service.name(), 0);
  }

  /**
   * How far the proxies are with an app's exposed ports.
   *
   * @param pending whether some proxy has yet to learn of the app's last change
   * @param problems a few sentences that say where a port cannot be served, and why
   */
  public record Exposure(boolean pending, List<String> problems) {}

  /** A version that was given up, and the revision that was current at the time. */
  public record Rejection(int revision, int version, String reason) {}

  /**
   * One service. {@code ready} counts the ready instances of any version, and {@code updated} the
   * ready instances of {@code version}. {@code scaling} is null unless the service has {@code
   * autoscale}.
   */
  public record Service(
      String name,
      int version,
      int instances,
      int ready,
      int updated,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Range scaling) {
    /** Whether the service has scaled to zero, and waits for a request. */
    public boolean sleeps() {
      return scaling != null && instances == 0;
    }

    /** The instances that a rollout waits for. Autoscaling may want more than there is room for. */
    public int required() {
      return scaling == null ? instances : Math.min(instances, Math.max(1, scaling.min()));
    }
  }

  /** The fewest and the most instances that autoscaling may choose. */
  public record Range(int min, int max) {}
}
