package io.weft.web.view;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.weft.api.AppState;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.protocol.report.AppReport;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** {@code states} counts what the other filters leave. */
record AppsView(Listing<AppReport> apps, Map<AppState, Long> states) {
  private static final int PAGE = 50;
  private static final Map<String, Comparator<App>> ORDERS =
      Map.of(
          "name", Comparator.comparing(app -> app.spec().name(), String.CASE_INSENSITIVE_ORDER),
          "state", Comparator.comparing(App::state),
          "user", Comparator.comparing(App::user),
          "queue", Comparator.comparing(App::queue),
          "memory", Comparator.comparingLong(app -> app.allocated().memoryBytes()),
          "cpus", Comparator.comparingLong(app -> app.allocated().milliCpus()),
          "submitted", Comparator.comparing(App::id));

  static AppsView of(Reports reports, Query query) {
    String queue = query.text("queue");
    List<App> found =
        reports.state().apps().stream()
            .filter(app -> query.allows("user", app.user()))
            .filter(app -> queue.isEmpty() || (app.queue() + ".").startsWith(queue + "."))
            .filter(
                query.<App>search(
                    app -> List.of(app.id(), app.spec().name(), app.user(), app.queue())))
            .toList();
    List<App> sorted =
        found.stream()
            .filter(app -> query.allows("state", app.state()))
            .sorted(query.order(ORDERS, Comparator.comparing(App::id).reversed()))
            .toList();
    return new AppsView(
        Listing.of(sorted, query, PAGE, reports::summary),
        found.stream().collect(groupingBy(App::state, TreeMap::new, counting())));
  }
}
