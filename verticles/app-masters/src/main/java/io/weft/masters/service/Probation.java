package io.weft.masters.service;

import io.weft.api.Durations;
import io.weft.api.HealthCheck;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Judges one service's instances in one review. A version that has yet to show that it works is on
 * trial. One of its instances must last through the probation and keep passing its check before any
 * old instance stops. The others then only have to settle, which keeps an update quick.
 */
final class Probation {
  private final ServiceSpec service;
  private final ReconcileClock clock;
  private final boolean open;
  private final List<Slot.Instance> candidates;
  private final boolean versionWorks;

  Probation(
      ServiceSpec service,
      List<Slot> places,
      Revision wanted,
      int acceptedVersion,
      ReconcileClock clock) {
    int version = wanted.versionOf(service);
    this.service = service;
    this.clock = clock;
    this.open = acceptedVersion != 0 && isNew(version, wanted, acceptedVersion);
    this.candidates =
        places.stream()
            .flatMap(slot -> slot.staying().stream())
            .filter(instance -> open && instance.version() == version && instance.isReady())
            .toList();
    this.versionWorks =
        candidates.stream()
            .anyMatch(each -> isHealthy(each) && hasLasted(each, service.probation()));
  }

  /** Whether a service's version came with the wanted one. A rollback counts all as new. */
  static boolean isNew(int serviceVersion, Revision wanted, int acceptedVersion) {
    return serviceVersion > acceptedVersion || wanted.version() < acceptedVersion;
  }

  /** Whether an instance of the wanted version may take its predecessor's place. */
  boolean hasSettled(Slot.Instance instance) {
    return instance.isReady() && (!open || (hasLasted(instance, service.settle()) && versionWorks));
  }

  /** Whether an instance of the wanted version no longer holds up that version's acceptance. */
  boolean hasPassed(Slot.Instance instance) {
    return hasSettled(instance) && (!open || isHealthy(instance));
  }

  /** Why the version has to be given up, if an instance has been waiting for room since then. */
  Optional<String> lackOfRoom(long sinceMillis) {
    Duration patience = service.serving().startTimeout();
    return open && clock.isDue(sinceMillis + patience.toMillis())
        ? Optional.of(
            "no node had room for an instance of %s (%s) within %s"
                .formatted(service.name(), service.resources(), Durations.format(patience)))
        : Optional.empty();
  }

  /** A check that passes and fails by turns neither ends an instance nor lets it become healthy. */
  Optional<String> flappingCheck() {
    HealthCheck check = service.serving().check();
    if (check == null) {
      return Optional.empty();
    }
    Duration patience =
        check
            .every()
            .plus(check.timeout())
            .multipliedBy(check.failures())
            .plus(service.serving().startTimeout());
    return candidates.stream()
        .filter(each -> !isHealthy(each) && hasLasted(each, patience))
        .findFirst()
        .map(
            each ->
                "%s did not pass its check %d times in a row within %s"
                    .formatted(
                        each.container().task(), check.failures(), Durations.format(patience)));
  }

  private boolean isHealthy(Slot.Instance instance) {
    return service.serving().check() == null || instance.container().becameHealthy();
  }

  private boolean hasLasted(Slot.Instance instance, Duration time) {
    return clock.isDue(instance.readySinceMillis() + time.toMillis());
  }
}
