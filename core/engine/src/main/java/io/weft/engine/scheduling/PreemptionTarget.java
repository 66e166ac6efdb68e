package io.weft.engine.scheduling;

import java.util.Collections;
import java.util.List;

/**
 * The room that preemption is making for one container or one gang.
 *
 * @param nodes a node for each container, so a node may be listed more than once
 */
record PreemptionTarget(PendingRequest request, List<SchedulerNode> nodes) {
  /** Whether enough victims have ended for all the containers to fit. */
  boolean isFree() {
    Shape shape = request.shape;
    return nodes.stream()
        .distinct()
        .allMatch(
            node ->
                node.fitsWhenEmpty(shape)
                    && shape.timesIn(node.spare()) >= Collections.frequency(nodes, node));
  }

  /**
   * The request that gets the room. The room was won for a queue and not for an app, so it goes to
   * the plain request of this shape that is first in the queue by now.
   */
  PendingRequest recipient() {
    boolean interchangeable = request.isPlain() && request.open;
    PendingRequest first =
        interchangeable
                && request.app.queue.candidates.first(request.mask) instanceof SchedulerApp app
            ? app.first(request.mask)
            : request;
    return first.isPlain() ? first : request;
  }
}
