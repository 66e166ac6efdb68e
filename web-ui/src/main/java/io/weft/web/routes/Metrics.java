package io.weft.web.routes;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.weft.api.AppState;
import io.weft.api.ExitCause;
import io.weft.protocol.report.ClusterSample;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueReport;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.ClusterView;
import io.weft.rm.service.MemberStatus;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Answers a Prometheus scrape. Each ResourceManager gives its own figures, and only the active one
 * gives the cluster's, so that sums over all of them are right.
 */
public final class Metrics {
  private record Cluster(
      List<NodeReport> nodes,
      List<QueueReport> queues,
      Map<AppState, Long> apps,
      Map<ExitCause, Long> exits,
      long submitted,
      long granted,
      long waiting,
      Map<String, Long> waitMillisByQueue,
      ClusterSample now,
      ScrapedServices services) {
    static Cluster of(ClusterView view) {
      return new Cluster(
          view.nodes(),
          view.queues(),
          view.apps().collect(groupingBy(AppHandle::state, counting())),
          Stream.of(ExitCause.values()).collect(toMap(cause -> cause, view::containersEnded)),
          view.appsSubmitted(),
          view.containersGranted(),
          view.apps().mapToLong(AppHandle::waitingContainers).sum(),
          longestWaits(view),
          view.load(),
          ScrapedServices.of(view));
    }

    private static Map<String, Long> longestWaits(ClusterView view) {
      long nowMillis = System.currentTimeMillis();
      return view.liveApps()
          .collect(
              toMap(
                  AppHandle::queue,
                  app -> nowMillis - app.unservedSinceMillis().orElse(nowMillis),
                  Math::max));
    }
  }

  /** Shared by all scrapes, because the processor's load is measured between two readings. */
  private static final List<MeterBinder> JVM_METRICS =
      List.of(
          new JvmMemoryMetrics(),
          new JvmThreadMetrics(),
          new ProcessorMetrics(),
          new UptimeMetrics(),
          new FileDescriptorMetrics());

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  private Metrics() {}

  public static Future<?> scrape(
      Exchange exchange, String id, MemberStatus status, ListingQueue listings) {
    Function<Optional<Cluster>, Buffer> text =
        cluster -> Buffer.buffer(new Metrics().write(id, status, cluster));
    return listings
        .ask(exchange, view -> Optional.of(Cluster.of(view)), text)
        .recover(
            notActive ->
                exchange.vertx().executeBlocking(() -> text.apply(Optional.empty()), false))
        .compose(body -> exchange.reply("text/plain; version=0.0.4; charset=utf-8", body));
  }

  private String write(String id, MemberStatus status, Optional<Cluster> cluster) {
    try {
      // An active ResourceManager whose journal is behind refuses the read, and is still active.
      boolean active = cluster.isPresent() || status.isActive();
      JVM_METRICS.forEach(binder -> binder.bindTo(registry));
      gauge("rm.active", "1 on the active ResourceManager", active ? 1 : 0, "rm", id);
      gauge("can.take.over", "1 if a standby could take over now", status.canTakeOver() ? 1 : 0);
      gauge("epoch", "Rises with each takeover", status.epoch());
      gauge("members", "ResourceManagers and witnesses in the group", status.groupSize());
      status
          .diskRoomBytes()
          .ifPresent(room -> gauge("disk.room.bytes", "Free space above minFreeDisk", room));
      cluster.ifPresent(this::describe);
      cluster.map(Cluster::services).ifPresent(this::describe);
      return registry.scrape();
    } finally {
      registry.close();
    }
  }

  private void describe(Cluster cluster) {
    for (NodeReport.State state : NodeReport.State.values()) {
      gauge(
          "nodes",
          "Nodes by state",
          cluster.nodes().stream().filter(node -> node.state() == state).count(),
          "state",
          label(state));
    }
    for (AppState state : AppState.values()) {
      gauge(
          "apps",
          "Remembered apps by state",
          cluster.apps().getOrDefault(state, 0L),
          "state",
          label(state));
    }
    gauge(
        "containers",
        "Containers that are granted or run",
        cluster.nodes().stream().mapToLong(NodeReport::containers).sum());
    gauge("containers.waiting", "Containers that are asked for", cluster.waiting());
    counter("apps.submitted", "Apps ever accepted", cluster.submitted());
    counter("containers.granted", "Containers ever granted", cluster.granted());
    cluster
        .exits()
        .forEach(
            (cause, count) ->
                counter("containers.ended", "Exits in this epoch", count, "cause", label(cause)));
    load("cluster", cluster.now().capacity(), "kind", "capacity");
    load("cluster", cluster.now().allocated(), "kind", "allocated");
    load("cluster", cluster.now().used(), "kind", "used");
    for (QueueReport queue : cluster.queues()) {
      Map.of(
              "guarantee",
              queue.guarantee(),
              "fair-share",
              queue.fairShare(),
              "allocated",
              queue.allocated(),
              "waiting",
              queue.waiting())
          .forEach(
              (kind, amount) ->
                  load("queue", Load.of(amount), "queue", queue.name(), "kind", kind));
      gauge(
          "queue.apps", "Live apps in the queue and below it", queue.apps(), "queue", queue.name());
      gauge(
          "queue.wait.seconds",
          "The longest that an app has waited without getting a container",
          cluster.waitMillisByQueue().getOrDefault(queue.name(), 0L) / 1000.0,
          "queue",
          queue.name());
    }
    for (NodeReport node : cluster.nodes()) {
      Map.of("capacity", node.capacity(), "allocated", node.allocated(), "used", node.used())
          .forEach(
              (kind, amount) -> load("node", Load.of(amount), "node", node.id(), "kind", kind));
    }
  }

  private void describe(ScrapedServices services) {
    gauge("services.omitted", "Services that this scrape has no room for", services.omitted());
    registry.getPrometheusRegistry().register(new ServiceMetrics(services.shown()));
  }

  private void load(String of, Load load, String... tags) {
    gauge(of + ".memory.bytes", "Memory of the " + of, load.memoryBytes(), tags);
    gauge(of + ".cpus", "Cpus of the " + of, load.milliCpus() / 1000.0, tags);
  }

  private void gauge(String name, String help, Number value, String... tags) {
    Gauge.builder("weft." + name, () -> value).description(help).tags(tags).register(registry);
  }

  /** The registry is new, so the counter is at 0. */
  private void counter(String name, String help, long value, String... tags) {
    Counter.builder("weft." + name)
        .description(help)
        .tags(tags)
        .register(registry)
        .increment((double) value);
  }

  private static String label(Object state) {
    return state.toString().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
