package io.weft.web.view;

import io.weft.protocol.report.ClusterSample;
import io.weft.protocol.report.QueueReport;
import io.weft.rm.service.ClusterView;
import java.util.List;
import java.util.Map;

/** The list of queues, with the history of their load. */
record QueuesView(
    ClusterSample now, Map<Long, ClusterSample> history, Listing<QueueReport> queues) {
  private static final int PAGE_SIZE = 250;

  static QueuesView of(ClusterView cluster, Query query) {
    List<QueueReport> found =
        cluster.queues().stream()
            .filter(query.<QueueReport>search(queue -> List.of(queue.name())))
            .toList();
    return new QueuesView(
        cluster.load(),
        cluster.loadHistory(query.span()),
        Listing.of(found, query, PAGE_SIZE, queue -> queue));
  }
}
