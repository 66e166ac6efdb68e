package io.weft.web.view;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.weft.api.AppState;
import io.weft.protocol.report.AppReport;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.ClusterView;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The list of apps. {@code states} counts the apps that match every filter but the state. */
record AppsView(Listing<AppReport> apps, Map<AppState, Long> states) {
  private static final int PAGE_SIZE = 50;
  private static final Map<String, Comparator<AppHandle>> ORDERS =
      Map.of(
          "name", Comparator.comparing(app -> app.name(), String.CASE_INSENSITIVE_ORDER),
          "state", Comparator.comparing(AppHandle::state),
          "user", Comparator.comparing(AppHandle::user),
          "queue", Comparator.comparing(AppHandle::queue),
          "memory", Comparator.comparingLong(app -> app.allocated().memoryBytes()),
          "cpus", Comparator.comparingLong(app -> app.allocated().milliCpus()),
          "submitted", Comparator.comparing(AppHandle::id));

  static AppsView of(ClusterView cluster, Query query) {
    String queue = query.text("queue");
    List<AppHandle> found =
        cluster
            .apps()
            .filter(app -> query.allows("user", app.user()))
            .filter(app -> queue.isEmpty() || (app.queue() + ".").startsWith(queue + "."))
            .filter(
                query.<AppHandle>search(
                    app -> List.of(app.id(), app.name(), app.user(), app.queue())))
            .toList();
    List<AppHandle> sorted =
        found.stream()
            .filter(app -> query.allows("state", app.state()))
            .sorted(query.order(ORDERS, Comparator.comparing(AppHandle::id).reversed()))
            .toList();
    return new AppsView(
        Listing.of(sorted, query, PAGE_SIZE, AppHandle::summary),
        found.stream().collect(groupingBy(AppHandle::state, TreeMap::new, counting())));
  }
}
