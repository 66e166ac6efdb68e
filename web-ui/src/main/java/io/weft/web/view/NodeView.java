package io.weft.web.view;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.engine.decision.Load;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.NodeReport;
import java.util.List;

record NodeView(NodeReport node, Listing<Tenant> containers, List<EventReport> events) {
  private static final int PAGE = 100;
  private static final int EVENTS = 10;

  /** What anyone may know of a container. */
  record Tenant(
      ContainerId id,
      AppId app,
      String name,
      String user,
      boolean master,
      Resources resources,
      Load used,
      long grantedAtMillis) {}

  static NodeView of(Reports reports, Query query) {
    ClusterState state = reports.state();
    String id = query.text("id");
    Node node =
        state.findNode(id).orElseThrow(() -> Refusal.notFound("there is no node '" + id + "'"));
    return new NodeView(
        reports.report(node),
        Listing.of(state.heldOn(node), query, PAGE, container -> tenant(reports, container)),
        state
            .events()
            .newestFirst()
            .filter(event -> id.equals(event.node()))
            .limit(EVENTS)
            .toList());
  }

  private static Tenant tenant(Reports reports, Container container) {
    App app = reports.state().app(container.app());
    return new Tenant(
        container.id(),
        app.id(),
        app.spec().name(),
        app.user(),
        container.task() == null,
        container.resources(),
        reports.meters().of(container.id()),
        container.grantedAtMillis());
  }
}
