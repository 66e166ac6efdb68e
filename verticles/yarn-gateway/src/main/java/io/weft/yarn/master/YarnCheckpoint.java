package io.weft.yarn.master;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppProgress;
import io.weft.api.Outcome;
import io.weft.protocol.Versions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state of a {@link YarnMaster} that survives a takeover. The components' names are stored.
 *
 * @param version the version of this format
 * @param attempt the number of the application attempt, from 1
 * @param failures how many attempts have ended by their own fault
 * @param presence the AM's registration, or null until this attempt has registered
 * @param verdict the outcome that the AM reported, or null until it has unregistered
 * @param handedOverUpTo the number of the last container that the AM may know of
 * @param unheard the completed containers that the AM has not acknowledged
 */
public record YarnCheckpoint(
    int version,
    int attempt,
    int failures,
    @Nullable Registration presence,
    @Nullable Outcome verdict,
    long handedOverUpTo,
    List<Completion> unheard) {
  static final YarnCheckpoint INITIAL = new YarnCheckpoint(1, 1, 0, null, null, 0, List.of());

  /** Where an AM serves its clients, as it said when it registered. */
  public record Registration(String host, int rpcPort, String trackingUrl) {}

  static YarnCheckpoint read(byte[] json) {
    return Versions.decode("the app's checkpoint", json, INITIAL.version, YarnCheckpoint.class);
  }

  YarnCheckpoint registered(Registration registration) {
    return new YarnCheckpoint(
        version, attempt, failures, registration, verdict, handedOverUpTo, unheard);
  }

  YarnCheckpoint unregistered(Outcome outcome) {
    return new YarnCheckpoint(
        version, attempt, failures, presence, outcome, handedOverUpTo, List.of());
  }

  YarnCheckpoint nextAttempt(int failuresSoFar) {
    return new YarnCheckpoint(
        version, attempt + 1, failuresSoFar, null, null, handedOverUpTo, List.of());
  }

  YarnCheckpoint withDelivery(long lastHandedOver, List<Completion> unacknowledged) {
    return new YarnCheckpoint(
        version,
        attempt,
        failures,
        presence,
        verdict,
        Math.max(handedOverUpTo, lastHandedOver),
        unacknowledged);
  }

  /** The progress that Weft shows for a registered AM, with a link to the AM's own page. */
  AppProgress progress(double fraction) {
    String link =
        requireNonNull(presence).trackingUrl().replaceFirst("^(?!\\w+://)(?=.+:\\d)", "http://");
    return new AppProgress(
        fraction >= 0 ? Math.min(1, fraction) : 0,
        "attempt " + attempt + " of its master runs",
        link.matches("https?://\\p{Graph}{1,2000}") ? link : null);
  }
}
