package io.weft.engine.traffic;

import io.weft.api.ContainerId;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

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

  private final Map<Series, TrafficWindow> totals = new HashMap<>();
  private final Map<Reporter, Report> current = new LinkedHashMap<>();
  private long reports;
  private long crashes;

  /** All that a version has handled in this epoch. */
  public Traffic total(int version, Source source) {
    return window(version, source).map(TrafficWindow::total).orElse(Traffic.NONE);
  }

  /** Rises with each report of traffic, so a service is idle while it stays the same. */
  public long reports() {
    return reports;
  }

  /** The mean number of requests and connections that were open in the last second. */
  public double inFlight(Source source) {
    return inFlight(report -> report.source() == source);
  }

  /** The requests and connections that proxies hold until an instance is ready. */
  public int waiting() {
    return current.values().stream()
        .filter(report -> report.version() == ProxyTraffic.NO_VERSION)
        .mapToInt(Report::open)
        .sum();
  }

  double inFlightAt(int version) {
    return inFlight(report -> report.version() == version);
  }

  long crashes() {
    return crashes;
  }

  /** Empty if there has been no such traffic. */
  Optional<TrafficWindow> window(int version, Source source) {
    return Optional.ofNullable(totals.get(new Series(version, source)));
  }

  /** The versions that have had traffic, in no order. */
  Stream<Integer> versions() {
    return totals.keySet().stream()
        .map(Series::version)
        .filter(version -> version != ProxyTraffic.NO_VERSION);
  }

  void add(Report report) {
    reports++;
    totals
        .computeIfAbsent(
            new Series(report.version(), report.source()),
            first -> new TrafficWindow(Math.max(0, report.atMillis() - Traffic.REPORT_MILLIS)))
        .add(report.traffic());
    current.put(new Reporter(report.from(), report.version()), report);
  }

  void onCrash() {
    crashes++;
  }

  void sweep(long uptimeMillis, IntPredicate mayRun) {
    current.values().removeIf(report -> uptimeMillis - report.atMillis() > CURRENT_MILLIS);
    totals
        .keySet()
        .removeIf(
            series ->
                series.version() != ProxyTraffic.NO_VERSION && !mayRun.test(series.version()));
    totals.values().forEach(window -> window.advance(uptimeMillis));
  }

  private double inFlight(Predicate<Report> counts) {
    return current.values().stream()
        .filter(counts)
        .mapToDouble(
            report -> (double) report.traffic().openMillis() / Math.max(1, report.periodMillis()))
        .sum();
  }
}
