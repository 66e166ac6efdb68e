package io.weft.web.view;

import io.weft.engine.query.MetricsHistory;
import io.weft.engine.query.Reports;
import io.weft.protocol.report.QueueReport;
import java.util.List;
import java.util.Map;

record QueuesView(
    MetricsHistory.Moment now,
    Map<Long, MetricsHistory.Moment> history,
    Listing<QueueReport> queues) {
  private static final int PAGE = 250;

  static QueuesView of(Reports reports, Query query) {
    List<QueueReport> found =
        reports.queues().stream()
            .filter(query.<QueueReport>search(queue -> List.of(queue.name())))
            .toList();
    return new QueuesView(
        reports.history().now(),
        reports.history().history(query.span()),
        Listing.of(found, query, PAGE, queue -> queue));
  }
}
