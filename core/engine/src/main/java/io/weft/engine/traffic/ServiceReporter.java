package io.weft.engine.traffic;

import static java.util.Objects.requireNonNull;

import io.weft.api.Autoscale;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Expose;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.engine.state.App;
import io.weft.engine.state.StableAddress;
import io.weft.engine.state.StableAddresses;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.ServiceFigures;
import io.weft.protocol.report.ServiceTotals;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts together the figures of one service, for one answer. A figure that nothing measures is null,
 * so that it cannot be taken for zero.
 */
public final class ServiceReporter {
  /** A new ResourceManager has had no time to hear of traffic before this. */
  private static final long WARM_UP_MILLIS = 2 * Traffic.REPORT_MILLIS;

  /** Where the figures come from. {@code usage} is empty for a container without a sample. */
  public record Meters(
      StableAddresses addresses,
      TrafficMeters traffic,
      Function<ContainerId, Optional<Load>> usage) {}

  private final App app;
  private final ServiceSpec spec;
  private final TrafficMeters traffic;
  private final Function<ContainerId, Optional<Load>> usage;
  private final ServiceMeter meter;
  private final boolean speaksHttp;
  private final boolean isProxied;

  /** The live instances of the current version, and of each other that has any or had traffic. */
  private final SortedMap<Integer, List<Container>> versions = new TreeMap<>();

  private ServiceReporter(Meters meters, App app, ServiceSpec spec, List<Container> instances) {
    this.app = app;
    this.spec = spec;
    this.traffic = meters.traffic();
    this.usage = meters.usage();
    this.meter = traffic.of(app.id(), spec.name());
    Stream.concat(Stream.of(currentVersion()), meter.versions())
        .forEach(version -> versions.put(version, new ArrayList<>()));
    for (Container instance : instances) {
      versions
          .computeIfAbsent(requireNonNull(instance.task()).version(), first -> new ArrayList<>())
          .add(instance);
    }
    // An update may take a port away, which the version before still serves.
    List<Expose> exposed =
        app.revisions()
            .kept()
            .flatMap(revision -> specIn(revision).stream())
            .flatMap(each -> each.expose().stream())
            .toList();
    StableAddress.Key address = new StableAddress.Key(app.user(), app.spec().name(), spec.name());
    this.speaksHttp = exposed.stream().anyMatch(each -> each.protocol() == Expose.Protocol.HTTP);
    this.isProxied = !exposed.isEmpty() || meters.addresses().find(address).isPresent();
  }

  /** One for each service of a live app, in the spec's order. */
  public static Stream<ServiceReporter> of(Meters meters, App app) {
    if (app.hasEnded() || !app.spec().hasServices()) {
      return Stream.empty();
    }
    Map<String, List<Container>> instances =
        app.containers().liveTasks().stream()
            .collect(Collectors.groupingBy(each -> requireNonNull(each.task()).name()));
    return app.spec().services().stream()
        .map(
            spec ->
                new ServiceReporter(
                    meters, app, spec, instances.getOrDefault(spec.name(), List.of())));
  }

  public ServiceTotals totals() {
    Autoscale autoscale = spec.autoscale();
    return new ServiceTotals(
        app.user(),
        app.spec().name(),
        spec.name(),
        app.slots().count(spec),
        autoscale == null ? null : autoscale.max(),
        isProxied ? meter.waiting() : null,
        meter.crashes(),
        speaksHttp,
        isProxied ? meter.total(ProxyTraffic.NO_VERSION, Source.PROXY) : null,
        versions.keySet().stream().map(this::totalsOf).toList());
  }

  /**
   * The versions that are wanted, run or had traffic of late, the oldest first. Then the requests
   * that reached no instance, if there were any.
   */
  public Stream<ServiceFigures> recent(long nowMillis) {
    return Stream.concat(versions.keySet().stream(), Stream.of(ProxyTraffic.NO_VERSION))
        .filter(
            version ->
                version == currentVersion()
                    || !instancesOf(version).isEmpty()
                    || hadRecentTraffic(version))
        .map(version -> recentOf(version, nowMillis));
  }

  private ServiceTotals.Version totalsOf(int version) {
    return new ServiceTotals.Version(
        version,
        ready(version),
        used(version),
        inFlight(version),
        isProxied ? meter.total(version, Source.PROXY) : null,
        hasBus(version) ? meter.total(version, Source.BUS) : null);
  }

  private ServiceFigures recentOf(int version, long nowMillis) {
    long ageMillis = ageMillis(version, nowMillis);
    TrafficWindow.Recent proxy = recent(version, Source.PROXY, ageMillis);
    TrafficWindow.Recent bus = recent(version, Source.BUS, ageMillis);
    boolean served = version != ProxyTraffic.NO_VERSION;
    return new ServiceFigures(
        spec.name(),
        served ? version : null,
        ready(version),
        speaksHttp && hearsProxies()
            ? ServiceFigures.Rates.of(proxy.traffic(), proxy.millis())
            : null,
        hearsProxies() ? 1000.0 * proxy.traffic().connections() / proxy.millis() : null,
        hearsBus(version) ? ServiceFigures.Rates.of(bus.traffic(), bus.millis()) : null,
        inFlight(version),
        served ? used(version) : null);
  }

  private TrafficWindow.Recent recent(int version, Source source, long ageMillis) {
    long uptimeMillis = traffic.uptimeMillis();
    return meter
        .window(version, source)
        .orElseGet(() -> new TrafficWindow(uptimeMillis))
        .recent(uptimeMillis, Math.max(Traffic.REPORT_MILLIS, Math.min(uptimeMillis, ageMillis)));
  }

  private boolean hadRecentTraffic(int version) {
    return Stream.of(Source.values())
        .map(source -> recent(version, source, 0).traffic())
        .anyMatch(each -> each.requests() + each.connections() + each.openMillis() > 0);
  }

  /** A version is as old as its oldest instance. Without an instance, the app's age must do. */
  private long ageMillis(int version, long nowMillis) {
    return nowMillis
        - instancesOf(version).stream()
            .mapToLong(Container::grantedAtMillis)
            .min()
            .orElse(app.submitted().atMillis());
  }

  private int ready(int version) {
    return (int) instancesOf(version).stream().filter(Container::isReady).count();
  }

  /** Null while there are instances, and none has been sampled. */
  private @Nullable Load used(int version) {
    List<Container> instances = instancesOf(version);
    return instances.isEmpty()
        ? Load.NONE
        : instances.stream()
            .flatMap(each -> usage.apply(each.id()).stream())
            .reduce(Load::plus)
            .orElse(null);
  }

  private @Nullable Double inFlight(int version) {
    return hearsProxies() || hearsBus(version) ? meter.inFlightAt(version) : null;
  }

  private boolean hearsProxies() {
    return isProxied && traffic.hearsAnyProxy();
  }

  private boolean hearsBus(int version) {
    return hasBus(version) && traffic.uptimeMillis() >= WARM_UP_MILLIS;
  }

  private boolean hasBus(int version) {
    return meter.window(version, Source.BUS).isPresent()
        || app.revisions()
            .kept()
            .filter(revision -> revision.versionOf(spec) == version)
            .flatMap(revision -> specIn(revision).stream())
            .anyMatch(each -> each.launch().verticle() != null);
  }

  /** Empty unless the revision has this service, in a version that is reported. */
  private Optional<ServiceSpec> specIn(Revision revision) {
    return revision
        .spec()
        .service(spec.name())
        .filter(each -> versions.containsKey(revision.versionOf(each)));
  }

  private List<Container> instancesOf(int version) {
    return versions.getOrDefault(version, List.of());
  }

  private int currentVersion() {
    return app.revisions().current().versionOf(spec);
  }
}
