package io.weft.yarn.master;

import io.weft.api.Outcome;
import io.weft.protocol.Versions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A YARN app's checkpoint.
 *
 * @param version of the format
 * @param attempt of YARN's master, from 1
 * @param failures how many of those have ended by their own fault
 * @param presence null until this attempt has registered
 * @param verdict null until it has unregistered
 * @param handedOverUpTo the number of the last container that it may know of
 * @param unheard the ends that it has not acknowledged
 */
public record YarnCheckpoint(
    int version,
    int attempt,
    int failures,
    @Nullable Presence presence,
    @Nullable Outcome verdict,
    long handedOverUpTo,
    List<Completion> unheard) {
  static final YarnCheckpoint FRESH = new YarnCheckpoint(1, 1, 0, null, null, 0, List.of());

  /** Where a master serves its clients. */
  public record Presence(String host, int rpcPort, String trackingUrl) {}

  static YarnCheckpoint read(byte[] json) {
    return Versions.decode("the app's checkpoint", json, FRESH.version, YarnCheckpoint.class);
  }

  YarnCheckpoint registered(Presence where) {
    return new YarnCheckpoint(version, attempt, failures, where, verdict, handedOverUpTo, unheard);
  }

  YarnCheckpoint unregistered(Outcome outcome) {
    return new YarnCheckpoint(
        version, attempt, failures, presence, outcome, handedOverUpTo, List.of());
  }

  YarnCheckpoint nextAttempt(int failuresSoFar) {
    return new YarnCheckpoint(
        version, attempt + 1, failuresSoFar, null, null, handedOverUpTo, List.of());
  }

  YarnCheckpoint told(long lastHandedOver, List<Completion> stillUnheard) {
    return new YarnCheckpoint(
        version,
        attempt,
        failures,
        presence,
        verdict,
        Math.max(handedOverUpTo, lastHandedOver),
        stillUnheard);
  }
}
