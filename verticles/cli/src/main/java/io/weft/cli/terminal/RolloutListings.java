package io.weft.cli.terminal;

import static java.util.Objects.requireNonNull;

import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.RolloutReport;
import java.util.Optional;
import java.util.stream.Collectors;

/** Says how far an app's services are with a rollout. */
public final class RolloutListings {
  private RolloutListings() {}

  /** How many of an app's instances are ready, on one line. */
  public static String readiness(RolloutReport rollout) {
    return rollout.services().stream()
        .map(service -> readiness(service, rollout.canariesOf(service)))
        .collect(Collectors.joining(", "));
  }

  private static String readiness(RolloutReport.Service service, int canaries) {
    if (service.sleeps()) {
      return service.name() + " is asleep at version " + service.version();
    }
    int others = service.ready() - service.updated();
    return canaries > 0
        ? "%s has %d of %s ready at version %d beside %d of %d stable"
            .formatted(
                service.name(),
                service.updated(),
                canaries(canaries),
                service.version(),
                others,
                service.instances())
        : "%s has %d of %d ready at version %d%s"
            .formatted(
                service.name(),
                service.updated(),
                service.instances(),
                service.version(),
                others > 0 ? " and " + others + " at another" : "");
  }

  /** What to do about an update that waits for its promotion. */
  public static Optional<String> nextStep(AppReport app) {
    return Optional.ofNullable(app.rollout())
        .filter(rollout -> rollout.canary() != null && !app.state().isFinal())
        .map(
            rollout ->
                "version %d waits for promotion: 'weft promote %s' rolls it out%s, and 'weft rollback %s' abandons it"
                    .formatted(
                        rollout.version(),
                        app.name(),
                        requireNonNull(rollout.canary()).ready()
                            ? ""
                            : " once its canaries are ready",
                        app.name()));
  }

  public static String canaries(int count) {
    return count + (count == 1 ? " canary" : " canaries");
  }
}
