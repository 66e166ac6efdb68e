package io.weft.engine.query;

import io.weft.api.Resources;
import io.weft.engine.decision.UsageMeters;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.UsageHistory;
import io.weft.protocol.report.UsageReport;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Adds up what containers have held and used. */
final class UsageReports {
  private UsageReports() {}

  /** Usage by user and queue, from the start of the day that contains {@code sinceMillis}. */
  static List<UsageReport> since(
      ClusterState state,
      UsageMeters meters,
      Predicate<String> users,
      long sinceMillis,
      long nowMillis) {
    long fromMillis = UsageHistory.startOfDay(sinceMillis);
    Stream<UsageReport> live =
        state.appIndex().unsettled().stream()
            .filter(app -> users.test(app.user()))
            .flatMap(
                app ->
                    app.containers().live().stream()
                        .filter(container -> !container.resources().equals(Resources.NONE))
                        .map(
                            container ->
                                UsageHistory.usageBetween(
                                    app,
                                    container,
                                    meters.lastSample(container.id()).cpuMillis(),
                                    nowMillis,
                                    fromMillis,
                                    Long.MAX_VALUE)));
    Map<String, UsageReport> sums = new TreeMap<>();
    Stream.concat(
            state.tenants().usage().since(fromMillis).filter(row -> users.test(row.user())), live)
        .forEach(row -> sums.merge(row.user() + " " + row.queue(), row, UsageReport::plus));
    return List.copyOf(sums.values());
  }
}
