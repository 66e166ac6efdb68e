package io.weft.rm.service;

import io.weft.api.AppId;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.protocol.Caller;
import io.weft.protocol.report.ClusterSample;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.UsageReport;
import io.weft.rm.access.AccessPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Stream;

/**
 * The cluster as one caller may see it, during one call of {@link ResourceManagerService#read}.
 * Every caller sees all nodes, queues and events, and the summary of every app.
 */
public final class ClusterView {
  /** A live container, with only what any user may know of it. */
  public record NodeContainer(
      ContainerId id,
      AppId app,
      String name,
      String user,
      String queue,
      boolean master,
      Resources resources,
      Load used,
      long grantedAtMillis) {}

  private final Reports reports;
  private final ClusterState state;
  private final Caller caller;

  ClusterView(Reports reports, Caller caller) {
    this.reports = reports;
    this.state = reports.state();
    this.caller = caller;
  }

  public long epoch() {
    return reports.epoch();
  }

  /** Rises with each change. Two views of one epoch with the same count show the same. */
  public long changes() {
    return reports.changes();
  }

  /** Every app that is remembered, the oldest first. */
  public Stream<AppHandle> apps() {
    return state.apps().stream().map(this::handle);
  }

  /** The apps that have not ended. Finding them takes no look at the others. */
  public Stream<AppHandle> liveApps() {
    return state.appIndex().unsettled().stream().filter(app -> !app.hasEnded()).map(this::handle);
  }

  public int appCount() {
    return state.apps().size();
  }

  /** How many apps were ever accepted, which is also the number of the newest. */
  public long appsSubmitted() {
    return state.nextAppId().number() - 1;
  }

  public long containersGranted() {
    return state.nextContainerId(1).number() - 1;
  }

  /** How many containers have ended for a cause in this epoch. */
  public long containersEnded(ExitCause cause) {
    return reports.meters().exits(cause);
  }

  public Optional<AppHandle> findApp(AppId id) {
    return state.findApp(id).map(this::handle);
  }

  /** The app that the caller means by an id, a name or {@code last}, if they may manage it. */
  public AppHandle managedApp(String reference) {
    return handle(AccessPolicy.managedApp(state, caller, reference));
  }

  public List<NodeReport> nodes() {
    return reports.nodes();
  }

  public Optional<NodeReport> findNode(String id) {
    return state.findNode(id).map(reports::report);
  }

  /** The nodes that have a node service, as the masters see them. */
  public Stream<ClusterNode> nodesWith(String nodeService) {
    return state.nodes().stream()
        .filter(node -> node.profile().services().containsKey(nodeService))
        .map(Node::info);
  }

  /** By name, where the services of a node listen. */
  public Map<String, String> servicesOn(String node) {
    return state.node(node).profile().services();
  }

  public List<NodeContainer> containersOn(String node) {
    return state.heldOn(state.node(node)).stream().map(this::describe).toList();
  }

  /** Parents first. */
  public List<QueueReport> queues() {
    return reports.queues();
  }

  /** The newest first. */
  public Stream<EventReport> events() {
    return state.events().newestFirst();
  }

  public Stream<EventReport> eventsOf(String reference) {
    AppId app = managedApp(reference).id();
    return events().filter(event -> app.equals(event.app()));
  }

  public ClusterSample load() {
    return reports.history().now();
  }

  /** By the second of each sample. */
  public SortedMap<Long, ClusterSample> loadHistory(ClusterSample.Span span) {
    return reports.history().history(span);
  }

  /** By user and queue, in whole days, for the users whose accounts the caller may see. */
  public List<UsageReport> usage(Duration span) {
    long nowMillis = System.currentTimeMillis();
    return reports.usage(
        user -> AccessPolicy.maySeeAccountOf(caller, user), nowMillis - span.toMillis(), nowMillis);
  }

  private AppHandle handle(App app) {
    return new AppHandle(app, reports, caller);
  }

  private NodeContainer describe(Container container) {
    App app = state.app(container.app());
    return new NodeContainer(
        container.id(),
        app.id(),
        app.spec().name(),
        app.user(),
        app.queue(),
        container.task() == null,
        container.resources(),
        reports.meters().of(container.id()),
        container.grantedAtMillis());
  }
}
