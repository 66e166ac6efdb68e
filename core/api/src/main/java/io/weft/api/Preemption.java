package io.weft.api;

import java.time.Duration;
import java.util.List;

/**
 * A notice that the cluster needs room back from an app.
 *
 * @param containers what is killed once the grace is over, unless the app gives back others that
 *     make the same room
 * @param grace how long until the first of them is killed
 */
public record Preemption(List<ContainerId> containers, Duration grace) {
  public Preemption {
    containers = List.copyOf(containers);
  }
}
