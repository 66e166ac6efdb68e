package io.weft.web.view;

import io.weft.engine.query.Reports;
import io.weft.protocol.report.EventReport;
import java.util.List;
import java.util.Objects;

record EventsView(Listing<EventReport> events) {
  private static final int PAGE = 100;

  static EventsView of(Reports reports, Query query) {
    List<EventReport> found =
        reports
            .state()
            .events()
            .newestFirst()
            .filter(event -> query.allows("kind", event.kind()))
            .filter(
                query.<EventReport>search(
                    event ->
                        List.of(
                            event.message(),
                            Objects.toString(event.user(), ""),
                            Objects.toString(event.app(), ""))))
            .toList();
    return new EventsView(Listing.of(found, query, PAGE, event -> event));
  }
}
