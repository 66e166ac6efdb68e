package io.weft.web.routes;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Container;
import io.weft.api.Endpoint;
import io.weft.api.Task;
import io.weft.cluster.host.Network;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.ClusterView;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Answers Prometheus's HTTP service discovery with the instances that serve metrics of their own.
 * Each target is the instance's own address, so a scrape passes no proxy and is no traffic of the
 * service.
 */
public final class ScrapeTargets {
  private static final String PORT = "metrics";

  /** Prometheus reads these two names. */
  record TargetGroup(List<String> targets, Map<String, String> labels) {}

  /** Holds nothing mutable, so that the labels can be made off the engine's thread. */
  private record AppInstances(String user, String name, String queue, List<Container> instances) {
    static AppInstances of(AppHandle app) {
      return new AppInstances(app.user(), app.name(), app.queue(), app.instancesWithPort(PORT));
    }

    Stream<TargetGroup> groups() {
      return instances.stream().map(this::group);
    }

    /** Prometheus stores the plain labels with each sample, and drops the others. */
    private TargetGroup group(Container instance) {
      Task task = requireNonNull(instance.task());
      Endpoint endpoint = requireNonNull(instance.endpoint());
      Map<String, String> labels = new TreeMap<>();
      labels.put("user", user);
      labels.put("app", name);
      labels.put("service", task.name());
      labels.put("version", Integer.toString(task.version()));
      labels.put("index", Integer.toString(task.index()));
      labels.put("node", instance.node());
      labels.put("__meta_weft_app_id", instance.app().toString());
      labels.put("__meta_weft_container", instance.id().toString());
      labels.put("__meta_weft_queue", queue);
      labels.put("__meta_weft_ready", Boolean.toString(instance.isReady()));
      int port = requireNonNull(endpoint.ports().get(PORT));
      return new TargetGroup(List.of(Network.address(endpoint.host(), port)), labels);
    }
  }

  private ScrapeTargets() {}

  public static Future<?> list(Exchange exchange, ListingQueue listings) {
    return listings.json(
        exchange,
        ScrapeTargets::read,
        apps -> apps.stream().flatMap(AppInstances::groups).toList());
  }

  private static List<AppInstances> read(ClusterView cluster) {
    return cluster.liveApps().filter(AppHandle::isScrapable).map(AppInstances::of).toList();
  }
}
