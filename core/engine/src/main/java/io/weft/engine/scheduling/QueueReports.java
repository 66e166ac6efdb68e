package io.weft.engine.scheduling;

import io.weft.protocol.report.QueueReport;
import java.util.List;

/** Shows the queues as they stand. */
final class QueueReports {
  private QueueReports() {}

  /** Parents first. */
  static List<QueueReport> of(SchedulerContext context) {
    FairShares shares = new FairShares(context.queues.root);
    return context
        .queues
        .root
        .downwards()
        .map(
            queue ->
                new QueueReport(
                    queue.path(),
                    queue.declared,
                    queue.rules.guarantee(),
                    queue.rules.weight(),
                    shares.of(queue),
                    queue.rules.maximum().orElse(null),
                    queue.allocated(),
                    queue.waiting(),
                    queue.apps(),
                    queue.usage.runningApps,
                    queue.parent == null
                        ? context.policy.fault().orElse(queue.rules.note())
                        : queue.rules.note()))
        .toList();
  }
}
