package io.weft.engine.traffic;

import io.weft.api.ContainerId;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The traffic of one service: the totals of each version, and what is in flight now. */
public final class ServiceMeter {
  static final ServiceMeter EMPTY = new ServiceMeter();

  /** A reporter that has traffic reports again within this time. */
  private static final long CURRENT_MILLIS = 3 * Traffic.REPORT_MILLIS / 2;

  /** One proxy's or verticle's account of one version. */
  record Report(
      ContainerId from,
      Source source,
      int version,
      Traffic traffic,
      int open,
      long periodMillis,
      long atMillis) {}

  private record Series(int version, Source source) {}

  private record Reporter(ContainerId id, int version) {}

  private final Map<Series, Traffic> totals = new HashMap<>();
  private final Map<Reporter, Report> current = new LinkedHashMap<>();
  private long reports;

  /** All that a version has handled in this epoch. */
  public Traffic total(int version, Source source) {
    return totals.getOrDefault(new Series(version, source), Traffic.NONE);
  }

  /** Rises with each report of traffic, so a service is idle while it stays the same. */
  public long reports() {
    return reports;
  }

  /** The mean number of requests and connections that were open in the last second. */
  public double inFlight(Source source) {
    return current.values().stream()
        .filter(report -> report.source() == source)
        .mapToDouble(
            report -> (double) report.traffic().openMillis() / Math.max(1, report.periodMillis()))
        .sum();
  }

  /** The requests and connections that proxies hold until an instance is ready. */
  public int waiting() {
    return current.values().stream()
        .filter(report -> report.version() == ProxyTraffic.NO_VERSION)
        .mapToInt(Report::open)
        .sum();
  }

  void add(Report report) {
    reports++;
    totals.merge(new Series(report.version(), report.source()), report.traffic(), Traffic::plus);
    current.put(new Reporter(report.from(), report.version()), report);
  }

  void sweep(long uptimeMillis, List<Integer> versionsKept) {
    current.values().removeIf(report -> uptimeMillis - report.atMillis() > CURRENT_MILLIS);
    totals
        .keySet()
        .removeIf(
            series ->
                series.version() != ProxyTraffic.NO_VERSION
                    && !versionsKept.contains(series.version()));
  }
}
