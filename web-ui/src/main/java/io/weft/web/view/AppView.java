package io.weft.web.view;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Reason;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.api.Usage;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppSnapshot;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.FailureReport;
import io.weft.protocol.report.FailureSummary;
import io.weft.protocol.report.ServiceFigures;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.ClusterView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The page of one app. {@code details} is null unless the caller may manage the app. */
record AppView(AppReport app, List<EventReport> events, @Nullable Details details) {
  private static final int PAGE_SIZE = 50;
  private static final int MAX_LISTED = 20;
  private static final int MAX_GROUPS = 100;

  /** {@code logged} is the container whose log is shown. */
  record Details(
      List<Reason> reasons,
      List<ServiceFigures> figures,
      List<Group> groups,
      List<FailureReport> failures,
      List<ContainerReport> masters,
      Listing<ContainerReport> containers,
      @Nullable ContainerReport logged) {}

  /** The tasks that share a name. {@code failed} counts attempts, and not tasks. */
  record Group(String name, List<String> after, int count, int live, int succeeded, int failed) {
    static Group of(Container container) {
      Task task = requireNonNull(container.task());
      Exit exit = container.exit();
      return new Group(
          task.name(),
          List.of(),
          task.count(),
          exit == null ? 1 : 0,
          exit != null && exit.succeeded() ? 1 : 0,
          container.hasFailed() ? 1 : 0);
    }

    Group plus(Group other) {
      return new Group(
          name,
          after,
          Math.max(count, other.count),
          live + other.live,
          succeeded + other.succeeded,
          failed + other.failed);
    }
  }

  static Supplier<AppView> of(ClusterView cluster, Query query) {
    String id = query.text("id");
    AppHandle app =
        AppId.parse(id)
            .flatMap(cluster::findApp)
            .orElseThrow(
                () ->
                    Refusal.notFound(
                        "there is no app '"
                            + id
                            + "', or it ended so long ago that it is forgotten"));
    AppReport summary = app.summary();
    List<EventReport> events =
        cluster.events().filter(event -> app.id().equals(event.app())).limit(MAX_LISTED).toList();
    if (!app.isManaged()) {
      return () -> new AppView(summary, events, null);
    }
    List<Reason> reasons = app.why().stream().limit(MAX_LISTED).toList();
    List<ServiceFigures> figures = app.figures();
    AppSnapshot snapshot = app.snapshot();
    Map<ContainerId, ContainerReport> live = new HashMap<>();
    app.liveContainers().forEach(each -> live.put(each.id(), each));
    Function<Container, ContainerReport> report =
        each ->
            each.exit() == null
                ? requireNonNull(live.get(each.id()))
                : ContainerReport.of(each, Usage.NONE, null, null);
    return () -> new AppView(summary, events, details(snapshot, query, reasons, figures, report));
  }

  private static Details details(
      AppSnapshot app,
      Query query,
      List<Reason> reasons,
      List<ServiceFigures> figures,
      Function<Container, ContainerReport> report) {
    List<Container> all = app.containers();
    List<Container> tasks = all.stream().filter(each -> each.task() != null).toList();
    List<Container> masters = all.stream().filter(each -> each.task() == null).toList();
    List<Container> found =
        new ArrayList<>(
            tasks.stream()
                .filter(each -> query.allows("task", requireNonNull(each.task()).name()))
                .filter(
                    each ->
                        query.allows(
                            "state",
                            each.exit() == null ? "live" : each.hasFailed() ? "failed" : "ended"))
                .toList());
    Collections.reverse(found);
    Optional<Container> logged =
        ContainerId.parse(query.text("log"))
            .flatMap(id -> all.stream().filter(each -> each.id().equals(id)).findFirst())
            .or(() -> app.spec().master() == null ? Optional.empty() : last(masters))
            .or(
                () ->
                    app.state() == AppState.FAILED
                        ? tasks.stream().filter(Container::hasFailed).findFirst()
                        : Optional.empty())
            .or(() -> tasks.stream().filter(each -> each.exit() == null).findFirst())
            .or(() -> last(tasks));
    return new Details(
        reasons,
        figures,
        groups(app, tasks),
        FailureSummary.of(app),
        masters.stream().skip(Math.max(0, masters.size() - MAX_LISTED)).map(report).toList(),
        Listing.of(found, query, PAGE_SIZE, report),
        logged.map(report).orElse(null));
  }

  private static List<Group> groups(AppSnapshot app, List<Container> tasks) {
    Map<String, Group> groups = new LinkedHashMap<>();
    app.spec()
        .tasks()
        .forEach(
            task ->
                groups.put(
                    task.name(), new Group(task.name(), task.after(), task.count(), 0, 0, 0)));
    tasks.stream().map(Group::of).forEach(one -> groups.merge(one.name(), one, Group::plus));
    return groups.values().stream().limit(MAX_GROUPS).toList();
  }

  private static Optional<Container> last(List<Container> containers) {
    return containers.isEmpty()
        ? Optional.empty()
        : Optional.of(containers.get(containers.size() - 1));
  }
}
