package io.weft.web.view;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.weft.api.AppState;
import io.weft.engine.query.MetricsHistory;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.NodeReport;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

record Overview(
    MetricsHistory.Moment now,
    Map<Long, MetricsHistory.Moment> history,
    Map<NodeReport.State, Long> nodes,
    long nodesWithoutCgroups,
    Map<AppState, Long> apps,
    long containers,
    long waitingContainers,
    @Nullable Waiting longestWaiting,
    List<EventReport> events) {
  private static final int EVENTS = 8;

  record Waiting(AppReport app, long sinceMillis) {}

  static Overview of(Reports reports, Query query) {
    MetricsHistory history = reports.history();
    Collection<App> apps = reports.state().apps();
    List<NodeReport> nodes = reports.nodes();
    return new Overview(
        history.now(),
        history.history(query.span()),
        nodes.stream().collect(groupingBy(NodeReport::state, TreeMap::new, counting())),
        nodes.stream().filter(node -> node.isolation().startsWith("polling")).count(),
        apps.stream().collect(groupingBy(App::state, TreeMap::new, counting())),
        nodes.stream().mapToLong(NodeReport::containers).sum(),
        apps.stream().mapToLong(app -> app.asks().waiting()).sum(),
        apps.stream()
            .flatMap(
                app -> history.waitingSinceMillis(app).map(since -> Map.entry(app, since)).stream())
            .min(Map.Entry.comparingByValue())
            .map(longest -> new Waiting(reports.summary(longest.getKey()), longest.getValue()))
            .orElse(null),
        reports.state().events().newestFirst().limit(EVENTS).toList());
  }
}
