package io.weft.web.view;

import io.weft.protocol.report.EventReport;
import io.weft.rm.service.ClusterView;
import java.util.List;
import java.util.Objects;

/** The list of the cluster's events. */
record EventsView(Listing<EventReport> events) {
  private static final int PAGE_SIZE = 100;

  static EventsView of(ClusterView cluster, Query query) {
    List<EventReport> found =
        cluster
            .events()
            .filter(event -> query.allows("kind", event.kind()))
            .filter(
                query.<EventReport>search(
                    event ->
                        List.of(
                            event.message(),
                            Objects.toString(event.user(), ""),
                            Objects.toString(event.app(), ""))))
            .toList();
    return new EventsView(Listing.of(found, query, PAGE_SIZE, event -> event));
  }
}
