package io.weft.web.routes;

import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.ServiceTotals;
import io.weft.protocol.traffic.Latencies;
import io.weft.protocol.traffic.Traffic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The services' part of one scrape. It is written in Prometheus's own model, since Micrometer
 * cannot be given a histogram that is already counted.
 */
final class ServiceMetrics implements MultiCollector {
  private static final String PREFIX = "weft_service_";

  private static final double[] BOUNDS_SECONDS =
      DoubleStream.concat(
              Latencies.BOUNDS_MICROS.stream().mapToDouble(micros -> micros / 1e6),
              DoubleStream.of(Double.POSITIVE_INFINITY))
          .toArray();

  private final Map<String, CounterSnapshot.Builder> counters = new HashMap<>();
  private final Map<String, GaugeSnapshot.Builder> gauges = new HashMap<>();
  private final Map<String, HistogramSnapshot.Builder> histograms = new HashMap<>();

  ServiceMetrics(List<ServiceTotals> services) {
    services.forEach(this::describe);
  }

  @Override
  public MetricSnapshots collect() {
    List<MetricSnapshot> all = new ArrayList<>();
    counters.values().forEach(each -> all.add(each.build()));
    gauges.values().forEach(each -> all.add(each.build()));
    histograms.values().forEach(each -> all.add(each.build()));
    return new MetricSnapshots(all);
  }

  private void describe(ServiceTotals service) {
    Labels labels =
        Labels.of("user", service.user(), "app", service.app(), "service", service.service());
    gauge("instances_wanted", "Instances that a service should have", labels, service.wanted());
    gauge("instances_max", "The most instances that autoscaling may choose", labels, service.max());
    gauge(
        "waiting", "Requests and connections that wait for an instance", labels, service.waiting());
    counter("crashes", "Instances that ended without being told to", labels, service.crashes());
    if (service.unserved() != null) {
      describeProxy(service.unserved(), service.speaksHttp(), labels.add("version", "none"));
    }
    for (ServiceTotals.Version version : service.versions()) {
      describe(version, service.speaksHttp(), labels.add("version", "" + version.number()));
    }
  }

  private void describe(ServiceTotals.Version version, boolean speaksHttp, Labels labels) {
    gauge("instances_ready", "Instances that take requests", labels, version.ready());
    gauge(
        "in_flight",
        "Open requests and connections, as a second's mean",
        labels,
        version.inFlight());
    Load used = version.used();
    if (used != null) {
      gauge("cpus", "Cpus that the instances use", labels, used.milliCpus() / 1000.0);
      gauge("memory_bytes", "Memory that the instances use", labels, used.memoryBytes());
    }
    Traffic proxy = version.proxy();
    if (proxy != null) {
      describeProxy(proxy, speaksHttp, labels);
      if (speaksHttp) {
        histogram("latency_seconds", "Times of HTTP requests", labels, proxy.latencies());
      }
    }
    Traffic bus = version.bus();
    if (bus != null) {
      counter("bus_messages", "Messages that consumers received", labels, bus.requests());
      counter("bus_errors", "Messages that consumers failed", labels, bus.errors());
      if (bus.latencies().count() > 0) {
        histogram("bus_latency_seconds", "Times of requests on the bus", labels, bus.latencies());
      }
    }
  }

  private void describeProxy(Traffic traffic, boolean speaksHttp, Labels labels) {
    counter("connections", "TCP connections and WebSockets", labels, traffic.connections());
    if (speaksHttp) {
      counter("requests", "HTTP requests through the proxies", labels, traffic.requests());
      counter("errors", "Requests that failed on the service's side", labels, traffic.errors());
    }
  }

  private void counter(String name, String help, Labels labels, long value) {
    counters
        .computeIfAbsent(name, first -> CounterSnapshot.builder().name(PREFIX + name).help(help))
        .dataPoint(CounterDataPointSnapshot.builder().labels(labels).value((double) value).build());
  }

  /** A figure that is not known is left out. */
  private void gauge(String name, String help, Labels labels, @Nullable Number value) {
    if (value != null) {
      gauges
          .computeIfAbsent(name, first -> GaugeSnapshot.builder().name(PREFIX + name).help(help))
          .dataPoint(
              GaugeDataPointSnapshot.builder().labels(labels).value(value.doubleValue()).build());
    }
  }

  private void histogram(String name, String help, Labels labels, Latencies latencies) {
    long[] counts = IntStream.range(0, Latencies.BUCKETS).mapToLong(latencies::countIn).toArray();
    histograms
        .computeIfAbsent(name, first -> HistogramSnapshot.builder().name(PREFIX + name).help(help))
        .dataPoint(
            HistogramDataPointSnapshot.builder()
                .labels(labels)
                .classicHistogramBuckets(ClassicHistogramBuckets.of(BOUNDS_SECONDS, counts))
                .sum(latencies.sumMicros() / 1e6)
                .build());
  }
}
