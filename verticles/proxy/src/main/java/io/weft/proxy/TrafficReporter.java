package io.weft.proxy;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Keeps the proxy's meters, and decides what each {@link ProxyTraffic} says and when it leaves. */
final class TrafficReporter {
  /** The least time between two reports of news. */
  private static final long NEWS_GAP_MILLIS = 20;

  private static final long QUIET_PERIODS = ProxyTraffic.QUIET_MILLIS / Traffic.REPORT_MILLIS;

  /** Runs an action on the proxy's thread, after the present one even if the delay is 0. */
  interface Timer {
    void after(long millis, Runnable action);
  }

  private record Series(AppId app, String service, int version) {}

  private final Map<Series, Meter> meters = new LinkedHashMap<>();
  private final Map<Series, Traffic> news = new LinkedHashMap<>();

  /** The last period, until it is sent. */
  private final Map<Series, Traffic> latest = new LinkedHashMap<>();

  /** The unsent periods before it. The table stands still in an outage, so this stays small. */
  private final Map<Series, Traffic> backlog = new LinkedHashMap<>();

  private final Timer timer;
  private final Consumer<ProxyTraffic> out;
  private Set<Meter> inTable = Set.of();
  private long periodBegan;
  private long latestMillis = Traffic.REPORT_MILLIS;
  private long backlogMillis;
  private long unsentPeriods;
  private boolean newsScheduled;
  private boolean online;

  TrafficReporter(long now, Timer timer, Consumer<ProxyTraffic> out) {
    this.periodBegan = now;
    this.timer = timer;
    this.out = out;
  }

  Meter meter(AppId app, String service, int version) {
    return meters.computeIfAbsent(
        new Series(app, service, version), series -> new Meter(() -> onNews(series)));
  }

  /** Any other meter is dropped once its traffic has been reported. */
  void keep(Set<Meter> wanted) {
    inTable = wanted;
  }

  void sessionBegan() {
    online = true;
    meters.forEach(
        (series, meter) -> {
          if (meter.isUsed()) {
            latest.putIfAbsent(series, Traffic.NONE);
          }
        });
    flush();
  }

  void sessionEnded() {
    online = false;
  }

  /** Call this every {@link Traffic#REPORT_MILLIS}. */
  void endPeriod(long now) {
    latest.forEach((series, traffic) -> backlog.merge(series, traffic, Traffic::plus));
    latest.clear();
    backlogMillis += unsentPeriods++ > 0 ? latestMillis : 0;
    latestMillis = TimeUnit.NANOSECONDS.toMillis(now - periodBegan);
    periodBegan += TimeUnit.MILLISECONDS.toNanos(latestMillis);
    meters.forEach(
        (series, meter) -> {
          meter.setKnown(false);
          if (meter.isUsed()) {
            latest.put(series, meter.take(now));
          }
        });
    if (online && (!latest.isEmpty() || unsentPeriods >= QUIET_PERIODS)) {
      flush();
      meters.values().removeIf(meter -> !meter.isUsed() && !inTable.contains(meter));
    }
  }

  /** The last period follows the backlog and names all of its series, so that it sets the load. */
  private void flush() {
    news.keySet().forEach(series -> latest.putIfAbsent(series, Traffic.NONE));
    news.clear();
    if (!backlog.isEmpty()) {
      backlog.keySet().forEach(series -> latest.putIfAbsent(series, Traffic.NONE));
      send(backlogMillis, backlog);
    }
    send(latestMillis, latest);
    backlogMillis = 0;
    unsentPeriods = 0;
  }

  private void onNews(Series series) {
    if (online && meters.containsKey(series)) {
      news.put(series, Traffic.NONE);
      if (!newsScheduled) {
        newsScheduled = true;
        timer.after(0, this::sendNews);
      }
    }
  }

  private void sendNews() {
    newsScheduled = online && !news.isEmpty();
    if (newsScheduled) {
      send(Traffic.REPORT_MILLIS, news);
      timer.after(NEWS_GAP_MILLIS, this::sendNews);
    }
  }

  /** Sends the rows and forgets them. */
  private void send(long periodMillis, Map<Series, Traffic> rows) {
    List<ProxyTraffic.OfVersion> services = new ArrayList<>();
    rows.forEach(
        (series, traffic) -> {
          Meter meter = requireNonNull(meters.get(series));
          meter.setKnown(true);
          services.add(
              new ProxyTraffic.OfVersion(
                  series.app(), series.service(), series.version(), traffic, meter.open()));
        });
    rows.clear();
    out.accept(new ProxyTraffic(periodMillis, services));
  }
}
