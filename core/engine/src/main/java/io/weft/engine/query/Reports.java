package io.weft.engine.query;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Reason;
import io.weft.api.Refusal;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import io.weft.engine.apps.Allocator;
import io.weft.engine.apps.Outputs;
import io.weft.engine.apps.PinnedImages;
import io.weft.engine.apps.TimeLimits;
import io.weft.engine.decision.ChangeFeed;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.UsageMeters;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.proxy.ProxyManager;
import io.weft.engine.state.App;
import io.weft.engine.state.AppContainers;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Node;
import io.weft.engine.traffic.ServiceReporter;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppSnapshot;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.EndpointReport;
import io.weft.protocol.report.FailureSummary;
import io.weft.protocol.report.GroupSummary;
import io.weft.protocol.report.ImageReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SavedFiles;
import io.weft.protocol.report.ServiceFigures;
import io.weft.protocol.report.ServiceTotals;
import io.weft.protocol.report.TimeLimitReport;
import io.weft.protocol.report.UsageReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers questions about the state. The caller has already decided who may see the answer. */
public final class Reports {
  /**
   * How many containers are offered, so that a client has others to try if the first has just
   * ended.
   */
  private static final int BUS_ENTRY_POINTS = 3;

  private final Ledger ledger;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Allocator allocator;
  private final ProxyManager proxies;
  private final UsageMeters meters;
  private final MetricsHistory history;
  private final NodeReports nodes;
  private final StatusMessages messages;
  private final long epoch;

  public Reports(
      Ledger ledger, NodeLiveness liveness, Allocator allocator, ProxyManager proxies, long epoch) {
    this.proxies = proxies;
    this.epoch = epoch;
    this.ledger = ledger;
    this.meters = ledger.meters();
    this.history = new MetricsHistory(ledger.state(), meters);
    this.nodes = new NodeReports(ledger.state(), meters, liveness);
    this.messages = new StatusMessages(ledger, liveness, allocator, proxies);
    this.allocator = allocator;
    this.state = ledger.state();
    this.liveness = liveness;
  }

  /**
   * For questions that no other method answers. The caller must change nothing, and must keep no
   * reference to anything mutable.
   */
  public ClusterState state() {
    return state;
  }

  public long epoch() {
    return epoch;
  }

  public UsageMeters meters() {
    return meters;
  }

  public MetricsHistory history() {
    return history;
  }

  /** A counter of changes. As long as it stays the same, so does every answer. */
  public long changes() {
    return ledger.changes();
  }

  public List<AppReport> apps() {
    return state.apps().stream().map(this::summary).toList();
  }

  /**
   * Reports an app with one page of its containers, which begins at {@code from} or else at the
   * first. The supplier sums up the failures of all containers, and may run later on any thread.
   */
  public Supplier<AppReport> status(
      App app, @Nullable ContainerId from, int pageSize, long nowMillis) {
    Iterator<Container> rest =
        (from == null ? app.containers().all() : app.containers().from(from)).iterator();
    List<ContainerReport> page = new ArrayList<>();
    while (page.size() < pageSize && rest.hasNext()) {
      page.add(report(rest.next()));
    }
    AppReport summary = summary(app);
    ContainerId next = rest.hasNext() ? rest.next().id() : null;
    Supplier<AppReport.Details> details =
        from == null ? details(app, nowMillis) : () -> AppReport.Details.NONE;
    return () -> summary.withDetails(details.get(), page, next);
  }

  public AppReport withTimeLimits(App app, long nowMillis) {
    List<TimeLimitReport> limits = TimeLimits.of(ledger, app, nowMillis);
    return summary(app)
        .withDetails(new AppReport.Details(null, null, limits, null, null), null, null);
  }

  private Supplier<AppReport.Details> details(App app, long nowMillis) {
    AppSnapshot whole = snapshot(app);
    List<ServiceFigures> figures = app.spec().hasServices() ? figures(app, nowMillis) : null;
    List<TimeLimitReport> limits = TimeLimits.of(ledger, app, nowMillis);
    List<ImageReport> images = PinnedImages.of(app);
    return () ->
        new AppReport.Details(
            FailureSummary.of(whole), figures, limits, GroupSummary.of(whole), images);
  }

  /** The recent figures of each service and version. An app that has ended has none. */
  public List<ServiceFigures> figures(App app, long nowMillis) {
    return services(app).flatMap(each -> each.recent(nowMillis)).toList();
  }

  public List<ServiceTotals> totals(App app) {
    return services(app).map(ServiceReporter::totals).toList();
  }

  private Stream<ServiceReporter> services(App app) {
    return ServiceReporter.of(
        new ServiceReporter.Meters(state.addresses(), ledger.traffic(), meters::find), app);
  }

  public AppSnapshot snapshot(App app) {
    return new AppSnapshot(
        app.spec(),
        app.state(),
        new ArrayList<>(app.containers().all()),
        new Outputs(state).inheritedCounts(app));
  }

  /** Usage by user and queue, from the start of the day that contains {@code sinceMillis}. */
  public List<UsageReport> usage(Predicate<String> users, long sinceMillis, long nowMillis) {
    return UsageReports.since(state, meters, users, sinceMillis, nowMillis);
  }

  public List<SavedFiles> outputs(App app) {
    return new Outputs(state).of(app);
  }

  public boolean hasOutput(App app, String sha256) {
    return new Outputs(state).has(app, sha256);
  }

  /** The saved files that a container's node must unpack before the container starts. */
  public List<SavedFiles> inputs(ContainerId id) {
    return new Outputs(state)
        .neededBy(state.findLive(id).orElseThrow(() -> Refusal.notFound(id + " has ended")));
  }

  /**
   * The ready verticles through which a client can reach an app's bus. A master comes first, and
   * then the newest instances, since a rollout replaces the older ones.
   */
  public List<ContainerLocation> busEntryPoints(App app) {
    if (app.hasEnded()
        || (app.spec().master() == null
            && app.spec().services().stream().allMatch(each -> each.launch().verticle() == null))) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          app.id() + (app.hasEnded() ? " has ended" : " runs no verticle, and so has no bus"));
    }
    List<Container> ready =
        state.busOf(app.id()).orElseThrow().members().stream()
            .filter(
                each -> each.isReady() && state.launchOf(each).map(Launch::verticle).isPresent())
            .toList();
    if (ready.isEmpty()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT, app.id() + " has no verticle that is ready; see 'weft status'");
    }
    return ready.stream()
        .filter(each -> liveness.isInTouch(each.node()))
        .sorted(
            Comparator.comparing((Container each) -> each.task() == null)
                .thenComparing(Container::id)
                .reversed())
        .limit(BUS_ENTRY_POINTS)
        .flatMap(each -> ContainerLocation.of(each, state).stream())
        .toList();
  }

  public List<EndpointReport> endpoints(App app) {
    return new EndpointReports(app, state, proxies.entryNode()).all();
  }

  public List<NodeReport> nodes() {
    return state.nodes().stream().map(this::report).toList();
  }

  /** All queues, each parent before its children. */
  public List<QueueReport> queues() {
    return allocator.scheduler().queues();
  }

  public QueueConfig queueFile() {
    return allocator.queueFile();
  }

  public AppReport summary(App app) {
    AppEnded ended = app.ended();
    AppContainers containers = app.containers();
    RolloutReport rollout = app.spec().hasServices() ? RolloutReports.of(app, proxies) : null;
    AppReport.TaskCounts tasks =
        new AppReport.TaskCounts(
            rollout == null ? total(app) : total(rollout),
            app.asks().waiting(),
            containers.liveCount() - containers.master().stream().count(),
            containers.tasksSucceeded(),
            containers.tasksFailed());
    return new AppReport(
        app.id(),
        app.spec().name(),
        app.user(),
        app.group(),
        app.queue(),
        app.priority(),
        app.submitted().master().name(),
        app.state(),
        app.submitted().atMillis(),
        ended == null ? null : ended.atMillis(),
        ended == null ? null : ended.outcome().exitCode(),
        ended == null
            ? liveness
                .health()
                .delayedUploadsOf(app.id())
                .orElseGet(() -> messages.of(app, rollout))
            : ended.outcome().message(),
        app.allocated(),
        tasks,
        app.scheduledTime(),
        rollout,
        ledger.progressOf(app),
        null,
        null,
        null,
        null,
        null,
        null,
        null);
  }

  public List<Reason> why(App app, long nowMillis) {
    List<Reason> reasons = new ArrayList<>(allocator.scheduler().explain(app.id(), nowMillis));
    reasons.addAll(proxies.why(app));
    reasons.addAll(messages.whyNotStarted(app));
    liveness
        .health()
        .delayedUploadsOf(app.id())
        .ifPresent(text -> reasons.add(new Reason("storage", text)));
    if (app.containers().master().isPresent() && !app.hasEnded()) {
      app.spec().tasks().stream()
          .filter(
              task ->
                  !task.after().isEmpty()
                      && app.asks().all().stream()
                          .noneMatch(ask -> ask.ask().firstTask().name().equals(task.name())))
          .forEach(
              task ->
                  reasons.add(
                      new Reason(
                          "after",
                          "%s has not asked for its %d, because it comes after %s%s"
                              .formatted(
                                  task.name(),
                                  task.count(),
                                  String.join(" and ", task.after()),
                                  task.rules().when() == When.FAILED
                                      ? ", and runs only after a failure"
                                      : ""))));
    }
    return reasons;
  }

  /** The next piece for a follower of an app. The result is empty if the app has been forgotten. */
  public Optional<ChangeFeed.Piece> updates(
      AppId followed, ChangeFeed.Position from, int maxBytes) {
    return state
        .findApp(followed)
        .map(app -> ledger.feedOf(followed).read(app, from, maxBytes, summary(app), this::report));
  }

  /** How many tasks an app has in all. With a user's master, only the asks so far can tell. */
  private static long total(App app) {
    if (app.spec().master() != null || app.isProxy()) {
      return app.containers().all().size()
          - app.containers().masterAttempts()
          + app.asks().waiting();
    }
    long planned =
        app.spec().tasks().stream().mapToLong(TaskSpec::count).sum() - app.inheritedTasks();
    // What a job that has succeeded did not run, it has skipped.
    return app.state() == AppState.SUCCEEDED
        ? Math.min(planned, app.containers().tasksSucceeded())
        : planned;
  }

  private static long total(RolloutReport rollout) {
    return rollout.services().stream()
        .mapToLong(service -> service.instances() + rollout.canariesOf(service))
        .sum();
  }

  public ContainerReport report(Container container) {
    return ContainerReport.of(
        container,
        meters.lastSample(container.id()),
        liveness.health().whyStuck(container.id()),
        ledger.pulls().of(container));
  }

  public NodeReport report(Node node) {
    return nodes.report(node);
  }
}
