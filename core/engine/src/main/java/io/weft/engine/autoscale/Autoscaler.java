package io.weft.engine.autoscale;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.engine.apps.Rollouts;
import io.weft.engine.decision.Ledger;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.proxy.ProxyManager;
import io.weft.engine.state.App;
import io.weft.engine.state.InstanceGroup;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Sets the count of each service that has {@code autoscale}. Only the counts are journaled. A new
 * engine knows nothing of the past load, so it lowers no count for a whole idle time.
 */
public final class Autoscaler {
  private static final long SAMPLE_MILLIS = Traffic.REPORT_MILLIS;

  private record Key(AppId app, String service) {}

  private record Scaled(LoadSampler sampler, ScalingPolicy policy) {}

  private final Ledger ledger;
  private final NodeLiveness liveness;
  private final Rollouts rollouts;
  private final ProxyManager proxies;
  private Map<Key, Scaled> services = Map.of();
  private long unsampledMillis;

  public Autoscaler(Ledger ledger, NodeLiveness liveness, Rollouts rollouts, ProxyManager proxies) {
    this.ledger = ledger;
    this.liveness = liveness;
    this.rollouts = rollouts;
    this.proxies = proxies;
  }

  /**
   * Wakes each sleeping service for which a proxy holds a request. The proxy repeats its report
   * while the request waits, so a takeover loses no wake-up.
   */
  public void onProxyReport(ProxyTraffic report, long nowMillis) {
    for (ProxyTraffic.OfVersion each : report.services()) {
      App app = ledger.state().findApp(each.app()).filter(found -> !found.hasEnded()).orElse(null);
      if (app != null && each.version() == ProxyTraffic.NO_VERSION && each.open() > 0) {
        scaledServices(app).stream()
            .filter(service -> service.name().equals(each.service()) && service.isAsleep())
            .findFirst()
            .ifPresent(
                service ->
                    take(
                        new ScalingPolicy.Step(1, "a request was waiting"),
                        app,
                        service,
                        nowMillis));
      }
    }
  }

  public void tick(long elapsedMillis, long nowMillis) {
    unsampledMillis += elapsedMillis;
    if (unsampledMillis < SAMPLE_MILLIS) {
      return;
    }
    // While the ResourceManager itself was paused, it has observed nothing.
    long sampledMillis = Math.min(unsampledMillis, 2 * SAMPLE_MILLIS);
    unsampledMillis = 0;
    Map<App, List<ServiceSpec>> apps = new LinkedHashMap<>();
    ledger.state().appIndex().unsettled().stream()
        .filter(app -> !app.hasEnded() && app.spec().hasServices())
        .forEach(app -> apps.put(app, scaledServices(app)));
    apps.values().removeIf(List::isEmpty);
    boolean proxiesReport = apps.isEmpty() || proxies.areAllReporting();
    Map<Key, Scaled> known = services;
    services = new HashMap<>();
    for (Map.Entry<App, List<ServiceSpec>> each : apps.entrySet()) {
      App app = each.getKey();
      for (ServiceSpec service : each.getValue()) {
        Key key = new Key(app.id(), service.name());
        Scaled scaled =
            requireNonNullElseGet(
                known.get(key),
                () -> new Scaled(new LoadSampler(ledger, liveness), new ScalingPolicy()));
        services.put(key, scaled);
        ServiceLoad load =
            scaled
                .sampler()
                .sample(
                    ledger.traffic().of(app.id(), service.name()),
                    readyInstances(app, service),
                    proxiesReport || !proxies.leadTo(app),
                    sampledMillis);
        scaled
            .policy()
            .next(service, load, isAccepted(app, service), sampledMillis)
            .ifPresent(step -> take(step, app, service, nowMillis));
      }
    }
  }

  private void take(ScalingPolicy.Step step, App app, ServiceSpec service, long nowMillis) {
    rollouts.autoscale(app, service, step.instances());
    String what =
        "had its service %s scaled from %d to %d: %s"
            .formatted(service.name(), service.instances(), step.instances(), step.reason());
    ledger.events().record(app, "autoscaled", what, nowMillis);
  }

  /** Until an update with canaries is promoted, the stable version's rules apply. */
  private static List<ServiceSpec> scaledServices(App app) {
    return InstanceGroup.of(app).stream()
        .map(InstanceGroup::service)
        .filter(service -> service.autoscale() != null)
        .toList();
  }

  private static List<Container> readyInstances(App app, ServiceSpec service) {
    return app.containers().liveTasks().stream()
        .filter(each -> each.isReady() && requireNonNull(each.task()).name().equals(service.name()))
        .toList();
  }

  private static boolean isAccepted(App app, ServiceSpec service) {
    Revision accepted = app.revisions().accepted();
    return accepted != null
        && Objects.equals(
            accepted.serviceVersions().get(service.name()),
            app.revisions().current().versionOf(service));
  }
}
