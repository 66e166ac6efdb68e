package io.weft.engine;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.engine.state.App;
import io.weft.engine.state.AppContainers;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Node;
import io.weft.protocol.Caller;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.NodeReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers questions about the state. Anyone may list; an app's details are its owner's and the
 * administrators'.
 */
public final class Reports {
  private final ClusterState state;
  private final Liveness liveness;

  /** The latest usage of each live container, which is never journaled. */
  private final Map<ContainerId, Usage> samples = new HashMap<>();

  Reports(ClusterState state, Liveness liveness) {
    this.state = state;
    this.liveness = liveness;
  }

  public List<AppReport> apps() {
    return state.apps().stream().map(this::summary).toList();
  }

  /** An app with a page of its containers, beginning at {@code from} or else at the first. */
  public AppReport app(Caller caller, String reference, @Nullable ContainerId from, int pageSize) {
    App app = resolve(caller, reference);
    NavigableMap<ContainerId, Container> all = app.containers().all();
    Iterator<Container> rest = (from == null ? all : all.tailMap(from, true)).values().iterator();
    List<ContainerReport> page = new ArrayList<>();
    while (page.size() < pageSize && rest.hasNext()) {
      page.add(report(rest.next()));
    }
    return summary(app).withContainers(page, rest.hasNext() ? rest.next().id() : null);
  }

  public AppSpec spec(Caller caller, String reference) {
    return resolve(caller, reference).spec();
  }

  /** The first update for someone who begins to follow an app. */
  public AppUpdate wholeApp(Caller caller, String reference) {
    App app = resolve(caller, reference);
    return update(app, app.containers().all().keySet());
  }

  /** The URL under which a container's node serves its logs. */
  public String logLocation(Caller caller, String reference, ContainerId id) {
    App app = resolve(caller, reference);
    Container container = app.containers().all().get(id);
    if (container == null) {
      throw Refusal.notFound(app.id() + " has no container " + id);
    }
    return state
        .findNode(container.node())
        .filter(node -> !node.isLost())
        .map(node -> node.profile().logUrl() + "/" + id)
        .orElseThrow(
            () ->
                Refusal.notFound(
                    "the logs of " + id + " are on " + container.node() + ", which is lost"));
  }

  public List<NodeReport> nodes() {
    return state.nodes().stream().map(this::report).toList();
  }

  /** Whether a live container was launched with this upload, and so may download it. */
  public boolean needsBlob(ContainerId id, String sha256) {
    return state.findLive(id).flatMap(container -> state.askOf(id)).stream()
        .flatMap(ask -> ask.launch().files().stream())
        .anyMatch(file -> file.sha256().equals(sha256));
  }

  /** The uploads that any remembered app refers to. */
  public Set<String> blobsInUse() {
    return state.apps().stream()
        .flatMap(app -> app.spec().files().stream())
        .map(FileRef::sha256)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Finds an app by its id, its name or {@code last}, if the caller may manage it. */
  App resolve(Caller caller, String reference) {
    App app =
        AppId.parse(reference).flatMap(state::findApp).orElseGet(() -> byName(caller, reference));
    if (!caller.mayManageAppsOf(app.user())) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          app.id() + " belongs to " + app.user() + "; only they and administrators may do this");
    }
    return app;
  }

  AppReport summary(App app) {
    AppEnded ended = app.ended();
    AppContainers containers = app.containers();
    AppReport.TaskCounts tasks =
        new AppReport.TaskCounts(
            app.spec().tasks().stream().mapToLong(TaskSpec::count).sum(),
            app.asks().waiting(),
            containers.liveCount() - containers.master().stream().count(),
            containers.tasksSucceeded(),
            containers.tasksFailed());
    return new AppReport(
        app.id(),
        app.spec().name(),
        app.user(),
        app.queue(),
        app.priority(),
        app.state(),
        app.submitted().atMillis(),
        ended == null ? null : ended.atMillis(),
        ended == null ? null : ended.outcome().exitCode(),
        ended == null ? obstacle(app) : ended.outcome().message(),
        app.allocated(),
        tasks,
        null,
        null);
  }

  AppUpdate update(App app, Set<ContainerId> changed) {
    return new AppUpdate(
        summary(app),
        changed.stream().map(app.containers()::get).map(this::report).toList(),
        app.isSettled());
  }

  void sample(ContainerId container, Usage usage) {
    samples.put(container, usage);
  }

  Usage lastSample(ContainerId container) {
    return samples.getOrDefault(container, Usage.NONE);
  }

  void dropSample(ContainerId container) {
    samples.remove(container);
  }

  private String obstacle(App app) {
    if (app.containers().master().isEmpty() && !liveness.anyHealthy()) {
      return "waiting for a healthy node";
    }
    for (Asks.Progress head : app.asks().heads()) {
      Resources size = head.ask().resources();
      if (state.nodes().stream()
          .noneMatch(
              node -> liveness.isHealthy(node.id()) && size.fitsIn(node.profile().capacity()))) {
        return "waiting for a node that can fit " + size + ", as no healthy one can";
      }
    }
    return app.asks().waiting() > 0 ? "waiting for resources" : "";
  }

  /** A live app goes before a finished one, and the caller's own before another's. */
  private App byName(Caller caller, String name) {
    Predicate<App> own = app -> app.user().equals(caller.user());
    if (name.equals("last")) {
      return newest(state.apps().stream().filter(own))
          .orElseThrow(() -> Refusal.notFound(caller.user() + " has no app yet"));
    }
    List<App> named = state.apps().stream().filter(app -> app.spec().name().equals(name)).toList();
    List<App> live = named.stream().filter(app -> !app.hasEnded()).toList();
    List<App> candidates = live.stream().anyMatch(own) ? live.stream().filter(own).toList() : live;
    if (candidates.size() > 1) {
      List<AppId> some = candidates.stream().limit(5).map(App::id).toList();
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          candidates.size()
              + " live apps are named '"
              + name
              + "'; use an id, such as one of "
              + some);
    }
    return newest(candidates.stream())
        .or(() -> newest(named.stream().filter(own)))
        .orElseThrow(
            () -> Refusal.notFound("there is no app '" + name + "'; 'weft apps' lists them"));
  }

  private static Optional<App> newest(Stream<App> apps) {
    return apps.max(Comparator.comparing(App::id));
  }

  private ContainerReport report(Container container) {
    return ContainerReport.of(container, lastSample(container.id()));
  }

  private NodeReport report(Node node) {
    NodeReport.State inTouch =
        liveness.isHealthy(node.id()) ? NodeReport.State.HEALTHY : NodeReport.State.RECONNECTING;
    NodeProfile profile = node.profile();
    return new NodeReport(
        node.id(),
        node.isLost() ? NodeReport.State.LOST : inTouch,
        profile.pid(),
        profile.config(),
        profile.rack(),
        profile.labels(),
        profile.isolation(),
        profile.capacity(),
        node.allocated(),
        node.containers().size());
  }
}
