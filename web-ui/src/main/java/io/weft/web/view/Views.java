package io.weft.web.view;

import io.weft.api.Refusal;
import io.weft.engine.query.Reports;
import java.util.Map;
import java.util.function.Supplier;

/** What each page shows. However large the cluster is, each answer is bounded. */
public final class Views {
  private Views() {}

  /** Call it where the state may be read. The result does the rest of the work on any thread. */
  public static Supplier<?> answer(Reports reports, Query query, long nowMillis) {
    if (query.view().equals("app")) {
      return AppView.of(reports, query, nowMillis);
    }
    Object view =
        switch (query.view()) {
          case "overview" -> Overview.of(reports, query);
          case "map" -> MapView.of(reports, query);
          case "queues" -> QueuesView.of(reports, query);
          case "apps" -> AppsView.of(reports, query);
          case "nodes" -> NodesView.of(reports, query);
          case "node" -> NodeView.of(reports, query);
          case "events" -> EventsView.of(reports, query);
          case "submit" -> Map.of();
          default -> throw Refusal.notFound("there is no view '" + query.view() + "'");
        };
    return () -> view;
  }
}
