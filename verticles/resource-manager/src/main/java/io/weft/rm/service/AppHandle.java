package io.weft.rm.service;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppSnapshot;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.EndpointReport;
import io.weft.protocol.report.SavedFiles;
import io.weft.protocol.report.ServiceFigures;
import io.weft.protocol.report.ServiceTotals;
import io.weft.rm.access.AccessPolicy;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One app in a {@link ClusterView}, valid only during that read. Its plain getters cost nothing, so
 * a listing can filter and sort by them and build reports for one page alone.
 *
 * <p>The methods up to {@link #isManaged} are open to every caller. The others refuse a caller who
 * may not manage the app.
 */
public final class AppHandle {
  private final App app;
  private final Reports reports;
  private final Caller caller;

  AppHandle(App app, Reports reports, Caller caller) {
    this.app = app;
    this.reports = reports;
    this.caller = caller;
  }

  public AppId id() {
    return app.id();
  }

  public String name() {
    return app.spec().name();
  }

  public String user() {
    return app.user();
  }

  public String queue() {
    return app.queue();
  }

  public AppState state() {
    return app.state();
  }

  /** Whether the app came through the YARN gateway. */
  public boolean isYarnApp() {
    return app.submitted().master().equals(MasterSpec.YARN);
  }

  public long submittedAtMillis() {
    return app.submitted().atMillis();
  }

  public Resources allocated() {
    return app.allocated();
  }

  public long waitingContainers() {
    return app.asks().waiting();
  }

  /** Since when the app has waited for a container without a break, if it waits. */
  public Optional<Long> waitingSinceMillis() {
    return reports.history().waitingSinceMillis(app);
  }

  public int serviceCount() {
    return app.spec().services().size();
  }

  /** If the app waits: since when, or since its newest live container's grant if that is later. */
  public Optional<Long> unservedSinceMillis() {
    return waitingSinceMillis()
        .map(
            since ->
                app.containers()
                    .newestFirst()
                    .limit(1)
                    .map(Container::grantedAtMillis)
                    .reduce(since, Math::max));
  }

  public AppReport summary() {
    return reports.summary(app);
  }

  /** Whether the caller may call {@link #totals} and {@link #instancesWithPort}. */
  public boolean isScrapable() {
    return AccessPolicy.mayScrape(caller, app);
  }

  /** Whether the caller may manage the app, and so may call the methods below. */
  public boolean isManaged() {
    return AccessPolicy.mayManage(caller, app);
  }

  /** The owner, with the groups that they had when they submitted the app. */
  public Caller owner() {
    return new Caller(app.user(), managed().submitted().groups(), Caller.Role.USER);
  }

  public AppSpec spec() {
    return managed().spec();
  }

  /** The app with a page of its containers. The result finishes the report on any thread. */
  public Supplier<AppReport> status(@Nullable ContainerId from, int pageSize) {
    return reports.status(managed(), from, pageSize, System.currentTimeMillis());
  }

  public AppSnapshot snapshot() {
    return reports.snapshot(managed());
  }

  public List<ContainerReport> liveContainers() {
    return managed().containers().live().stream().map(reports::report).toList();
  }

  /** Finds a container by its number, whatever its epoch. */
  public Optional<Container> findContainer(long number) {
    return managed().containers().from(new ContainerId(0, number)).stream()
        .findFirst()
        .filter(container -> container.id().number() == number);
  }

  /** One reason for each ask that waits. */
  public List<Reason> why() {
    return reports.why(managed(), System.currentTimeMillis());
  }

  public List<EndpointReport> endpoints() {
    return reports.endpoints(managed());
  }

  public List<ServiceFigures> figures() {
    return reports.figures(managed(), System.currentTimeMillis());
  }

  public List<ServiceTotals> totals() {
    return reports.totals(scrapable());
  }

  /** The services' live instances that have been given a port of this name. */
  public List<Container> instancesWithPort(String port) {
    if (!scrapable().spec().hasServices()) {
      return List.of();
    }
    return app.containers().liveTasks().stream()
        .filter(each -> each.endpoint() != null && each.endpoint().ports().containsKey(port))
        .toList();
  }

  public List<SavedFiles> outputs() {
    return reports.outputs(managed());
  }

  private App scrapable() {
    return isScrapable() ? app : managed();
  }

  private App managed() {
    AccessPolicy.requireManager(caller, app);
    return app;
  }
}
