package io.weft.web.view;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.weft.api.AppState;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ClusterSample;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.NodeReport;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.ClusterView;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The first page: the cluster's load, its totals and its latest events. */
record Overview(
    ClusterSample now,
    Map<Long, ClusterSample> history,
    Map<NodeReport.State, Long> nodes,
    long nodesWithoutCgroups,
    Map<AppState, Long> apps,
    long containers,
    long waitingContainers,
    @Nullable Waiting longestWaiting,
    List<EventReport> events) {
  private static final int MAX_EVENTS = 8;

  record Waiting(AppReport app, long sinceMillis) {}

  static Overview of(ClusterView cluster, Query query) {

    List<NodeReport> nodes = cluster.nodes();
    return new Overview(
        cluster.load(),
        cluster.loadHistory(query.span()),
        nodes.stream().collect(groupingBy(NodeReport::state, TreeMap::new, counting())),
        nodes.stream().filter(node -> node.isolation().startsWith("polling")).count(),
        cluster.apps().collect(groupingBy(AppHandle::state, TreeMap::new, counting())),
        nodes.stream().mapToLong(NodeReport::containers).sum(),
        cluster.apps().mapToLong(AppHandle::waitingContainers).sum(),
        cluster
            .apps()
            .flatMap(app -> app.waitingSinceMillis().map(since -> Map.entry(app, since)).stream())
            .min(Map.Entry.comparingByValue())
            .map(longest -> new Waiting(longest.getKey().summary(), longest.getValue()))
            .orElse(null),
        cluster.events().limit(MAX_EVENTS).toList());
  }
}
