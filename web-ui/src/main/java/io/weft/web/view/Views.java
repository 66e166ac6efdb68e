package io.weft.web.view;

import io.weft.api.Refusal;
import io.weft.rm.service.ClusterView;
import java.util.Map;
import java.util.function.Supplier;

/** Computes the view that a query names. A view's size is bounded, however large the cluster is. */
final class Views {
  private Views() {}

  /** Call this on the engine's thread. The result does the rest of the work, on any thread. */
  static Supplier<?> answer(ClusterView cluster, Query query) {
    if (query.view().equals("app")) {
      return AppView.of(cluster, query);
    }
    Object view =
        switch (query.view()) {
          case "overview" -> Overview.of(cluster, query);
          case "map" -> MapView.of(cluster, query);
          case "queues" -> QueuesView.of(cluster, query);
          case "apps" -> AppsView.of(cluster, query);
          case "nodes" -> NodesView.of(cluster, query);
          case "node" -> NodeView.of(cluster, query);
          case "events" -> EventsView.of(cluster, query);
          case "submit" -> Map.of();
          default -> throw Refusal.notFound("there is no view '" + query.view() + "'");
        };
    return () -> view;
  }
}
