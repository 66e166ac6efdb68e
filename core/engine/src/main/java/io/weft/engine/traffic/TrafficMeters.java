package io.weft.engine.traffic;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Task;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Adds up what proxies and verticles report. Nothing here is journaled, so each engine begins at
 * zero. Its times are by the engine's monotonic clock.
 */
public final class TrafficMeters {
  /** A proxy that has missed two reports counts as silent. */
  private static final long SILENT_MILLIS = 2 * ProxyTraffic.QUIET_MILLIS + Traffic.REPORT_MILLIS;

  private record Service(AppId app, String name) {}

  private final ClusterState state;
  private final Map<Service, ServiceMeter> meters = new HashMap<>();
  private final Map<ContainerId, Long> proxiesHeardAtMillis = new HashMap<>();
  private long uptimeMillis;
  private long sweptAtMillis;

  public TrafficMeters(ClusterState state) {
    this.state = state;
  }

  /** A service that has had no traffic has an empty meter. */
  public ServiceMeter of(AppId app, String service) {
    return meters.getOrDefault(new Service(app, service), ServiceMeter.EMPTY);
  }

  /** Whether a proxy's reports arrive. */
  public boolean hears(ContainerId proxy) {
    return proxiesHeardAtMillis.containsKey(proxy);
  }

  public void onProxyReport(Container proxy, ProxyTraffic report) {
    proxiesHeardAtMillis.put(proxy.id(), uptimeMillis);
    for (ProxyTraffic.OfVersion each : report.services()) {
      meterFor(new Service(each.app(), each.service()))
          .ifPresent(
              meter ->
                  meter.add(
                      new ServiceMeter.Report(
                          proxy.id(),
                          Source.PROXY,
                          each.version(),
                          each.traffic(),
                          each.open(),
                          report.periodMillis(),
                          uptimeMillis)));
    }
  }

  public void onBusReport(Container instance, BusTraffic report) {
    Task task = instance.task();
    if (task != null && report.isPlausible()) {
      meterFor(new Service(instance.app(), task.name()))
          .ifPresent(
              meter ->
                  meter.add(
                      new ServiceMeter.Report(
                          instance.id(),
                          Source.BUS,
                          task.version(),
                          report.traffic(),
                          0,
                          report.periodMillis(),
                          uptimeMillis)));
    }
  }

  public void onEnded(Container container) {
    Task task = container.task();
    if (task != null && container.hasCrashed() && state.app(container.app()).spec().hasServices()) {
      meterFor(new Service(container.app(), task.name())).ifPresent(ServiceMeter::onCrash);
    }
  }

  public void tick(long elapsedMillis) {
    uptimeMillis += elapsedMillis;
    if (uptimeMillis - sweptAtMillis >= Traffic.REPORT_MILLIS) {
      sweptAtMillis = uptimeMillis;
      proxiesHeardAtMillis.values().removeIf(heard -> uptimeMillis - heard > SILENT_MILLIS);
      meters.keySet().removeIf(service -> !exists(service));
      meters.forEach(
          (service, meter) -> meter.sweep(uptimeMillis, version -> mayRun(service, version)));
    }
  }

  long uptimeMillis() {
    return uptimeMillis;
  }

  boolean hearsAnyProxy() {
    return !proxiesHeardAtMillis.isEmpty();
  }

  /** An update that overtakes another leaves instances of a version that no revision has. */
  private boolean mayRun(Service service, int version) {
    return versionsOf(service).contains(version)
        || state
            .app(service.app())
            .containers()
            .newestFirst()
            .map(Container::task)
            .anyMatch(
                task ->
                    task != null
                        && task.version() == version
                        && task.name().equals(service.name()));
  }

  private Optional<ServiceMeter> meterFor(Service service) {
    return exists(service)
        ? Optional.of(meters.computeIfAbsent(service, first -> new ServiceMeter()))
        : Optional.empty();
  }

  private boolean exists(Service service) {
    return state.findApp(service.app()).filter(app -> !app.hasEnded()).isPresent()
        && !versionsOf(service).isEmpty();
  }

  /** The versions of a service that may still run. */
  private List<Integer> versionsOf(Service service) {
    return state
        .app(service.app())
        .revisions()
        .kept()
        .flatMap(revision -> Stream.ofNullable(revision.serviceVersions().get(service.name())))
        .toList();
  }
}
