package io.weft.api;

import java.time.Duration;
import java.util.List;

/**
 * A notice that the cluster needs resources back from an app.
 *
 * @param containers the containers that are killed when the grace period ends, unless the app first
 *     releases others that free the same resources
 * @param grace the time until the first of these containers is killed
 */
public record Preemption(List<ContainerId> containers, Duration grace) {
  public Preemption {
    containers = List.copyOf(containers);
  }
}
