package io.weft.web.view;

import io.weft.api.Refusal;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.NodeReport;
import io.weft.rm.service.ClusterView;
import java.util.List;

/** The page of one node. */
record NodeView(
    NodeReport node, Listing<ClusterView.NodeContainer> containers, List<EventReport> events) {
  private static final int PAGE_SIZE = 100;
  private static final int MAX_EVENTS = 10;

  static NodeView of(ClusterView cluster, Query query) {

    String id = query.text("id");
    NodeReport node =
        cluster.findNode(id).orElseThrow(() -> Refusal.notFound("there is no node '" + id + "'"));
    return new NodeView(
        node,
        Listing.of(cluster.containersOn(id), query, PAGE_SIZE, container -> container),
        cluster.events().filter(event -> id.equals(event.node())).limit(MAX_EVENTS).toList());
  }
}
