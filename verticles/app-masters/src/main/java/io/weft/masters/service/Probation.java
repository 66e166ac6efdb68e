package io.weft.masters.service;

import io.weft.api.AppSpec;
import io.weft.api.Durations;
import io.weft.api.HealthCheck;
import io.weft.api.ServiceSpec;
import io.weft.api.Upstream;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Judges one service's instances during one pass of the {@link Reconciler}. A new version is on
 * probation: one of its instances must last through the probation time, and keep passing its check,
 * before any old instance stops. The other instances then only have to settle, which keeps an
 * update quick.
 */
final class Probation {
  private final ServiceSpec service;
  private final ReconcileClock clock;
  private final boolean onProbation;
  private final boolean waitsForRoom;
  private final List<Slot.Instance> candidates;
  private final boolean versionWorks;

  Probation(ServiceSpec service, Collection<Slot> slots, Goal goal, ReconcileClock clock) {
    int version = goal.revision().versionOf(service);
    this.service = service;
    this.clock = clock;
    this.onProbation = goal.acceptedVersion() != 0 && goal.isNew(service);
    this.waitsForRoom = goal.waitsForRoom();
    this.candidates =
        slots.stream()
            .flatMap(slot -> slot.staying().stream())
            .filter(instance -> onProbation && instance.version() == version && instance.isReady())
            .toList();
    this.versionWorks =
        candidates.stream()
            .anyMatch(each -> isHealthy(each) && hasLasted(each, service.probation()));
  }

  boolean isOnProbation() {
    return onProbation;
  }

  /**
   * Why the version has to be rejected, if the service has waited too long for one that it uses. A
   * service of the same app may have to start first, so the time allows for all of them.
   */
  Optional<String> lackOfUpstream(Set<Upstream> available, AppSpec app, long sinceMillis) {
    Duration timeout =
        app.services().stream()
            .map(each -> each.serving().startTimeout())
            .reduce(Duration.ZERO, Duration::plus);
    return service.serving().uses().stream()
        .filter(used -> !available.contains(used))
        .findFirst()
        .filter(used -> onProbation && clock.hasTimedOut(sinceMillis, timeout))
        .map(
            used ->
                "%s uses %s, which was not found ready within %s"
                    .formatted(service.name(), used, Durations.format(timeout)));
  }

  /** Whether an instance of the wanted version may take its predecessor's place. */
  boolean hasSettled(Slot.Instance instance) {
    return instance.isReady()
        && (!onProbation || (hasLasted(instance, service.settle()) && versionWorks));
  }

  /** Whether an instance of the wanted version no longer holds up that version's acceptance. */
  boolean hasPassed(Slot.Instance instance) {
    return hasSettled(instance) && (!onProbation || isHealthy(instance));
  }

  /** Why the version has to be rejected, if an instance has waited too long for room. */
  Optional<String> lackOfRoom(long sinceMillis) {
    Duration timeout = service.serving().startTimeout();
    return onProbation && !waitsForRoom && clock.hasTimedOut(sinceMillis, timeout)
        ? Optional.of(
            "no node had %s for an instance of %s (%s) within %s"
                .formatted(needs(), service.name(), service.resources(), Durations.format(timeout)))
        : Optional.empty();
  }

  private String needs() {
    if (!service.serving().volumes().isEmpty()) {
      return "both the volume and room";
    }
    return service.serving().fixedPorts().isEmpty() ? "room" : "both the fixed port and room";
  }

  /**
   * Why the version has to be rejected, if a check passes and fails by turns. Such a check neither
   * ends an instance nor lets it become healthy.
   */
  Optional<String> flappingCheck() {
    HealthCheck check = service.serving().check();
    if (check == null) {
      return Optional.empty();
    }
    Duration timeout =
        check
            .every()
            .plus(check.timeout())
            .multipliedBy(check.failures())
            .plus(service.serving().startTimeout());
    return candidates.stream()
        .filter(each -> !isHealthy(each) && hasLasted(each, timeout))
        .findFirst()
        .map(
            each ->
                "%s did not pass its check %d times in a row within %s"
                    .formatted(
                        each.container().task(), check.failures(), Durations.format(timeout)));
  }

  private boolean isHealthy(Slot.Instance instance) {
    return service.serving().check() == null || instance.container().becameHealthy();
  }

  private boolean hasLasted(Slot.Instance instance, Duration time) {
    return clock.isDue(instance.readySinceMillis() + time.toMillis());
  }
}
