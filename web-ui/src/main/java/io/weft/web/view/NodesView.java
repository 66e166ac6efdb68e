package io.weft.web.view;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.weft.protocol.report.NodeReport;
import io.weft.rm.service.ClusterView;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The list of nodes. {@code states} counts the nodes that match the search. */
record NodesView(Listing<NodeReport> nodes, Map<NodeReport.State, Long> states) {
  private static final int PAGE_SIZE = 50;
  private static final Map<String, Comparator<NodeReport>> ORDERS =
      Map.of(
          "name", Comparator.comparing(NodeReport::id),
          "state", Comparator.comparing(NodeReport::state),
          "rack", Comparator.comparing(NodeReport::rack),
          "memory", Comparator.comparingLong(node -> node.allocated().memoryBytes()),
          "cpus", Comparator.comparingLong(node -> node.allocated().milliCpus()),
          "containers", Comparator.comparingInt(NodeReport::containers));

  static NodesView of(ClusterView cluster, Query query) {
    List<NodeReport> found =
        cluster.nodes().stream()
            .filter(
                query.<NodeReport>search(node -> List.of(node.id(), node.rack(), node.labels())))
            .toList();
    List<NodeReport> sorted =
        found.stream()
            .filter(node -> query.allows("state", node.state()))
            .sorted(query.order(ORDERS, Comparator.comparing(NodeReport::id)))
            .toList();
    return new NodesView(
        Listing.of(sorted, query, PAGE_SIZE, node -> node),
        found.stream().collect(groupingBy(NodeReport::state, TreeMap::new, counting())));
  }
}
