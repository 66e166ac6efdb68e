package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.protocol.Caller;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppSnapshot;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.rm.Gateway;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.AppRequest;
import io.weft.rm.service.ClusterView;
import io.weft.rm.service.MemberStatus;
import io.weft.rm.service.ResourceManagerService;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.YarnCheckpoint;
import io.weft.yarn.shared.Payload;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.jspecify.annotations.Nullable;

/**
 * The cluster as YARN's clients see it: only the apps that came through the gateway, and the nodes
 * that can run them. All of it is read and changed through {@link ResourceManagerService}.
 */
public final class YarnCluster {
  /** A container with its node. The node is null if the ResourceManager has forgotten it. */
  public record ContainerOnNode(Container container, @Nullable YarnNode node) {}

  private record AppCopy(AppReport report, AppSnapshot app, @Nullable YarnCheckpoint checkpoint) {
    List<Container> attempts() {
      return app.containers().stream().filter(Asks::isMaster).toList();
    }
  }

  /** As in YARN, an application id is this start time and a number that counts from 1. */
  private final long startedAtMillis = System.currentTimeMillis();

  private final AtomicInteger lastId = new AtomicInteger();

  private final AppsByYarnId byYarnId = new AppsByYarnId();
  private final ResourceManagerService service;
  private final Masters masters;
  private final SiteFiles site;

  public YarnCluster(Gateway.Host host, Masters masters, SiteFiles site) {

    this.service = host.service();
    this.masters = masters;
    this.site = site;
  }

  public long startedAtMillis() {
    return startedAtMillis;
  }

  public ApplicationId newId() {
    return ApplicationId.newInstance(startedAtMillis, lastId.incrementAndGet());
  }

  public String scheduler() {
    return Blocking.await(service.cluster().lastKnownReport()).scheduler();
  }

  public List<QueueReport> queues() {
    return read(ClusterView::queues);
  }

  /** Finds a queue by its path, with or without {@code root.}, or by the last part of its path. */
  public Optional<QueueReport> queue(String name) {
    List<QueueReport> all = queues();
    return all.stream()
        .filter(queue -> queue.name().equals(name) || queue.name().equals("root." + name))
        .findFirst()
        .or(() -> all.stream().filter(queue -> queue.name().endsWith("." + name)).findFirst());
  }

  public List<YarnNode> nodes() {
    return read(
        cluster ->
            cluster
                .nodesWith(Payload.SERVICE)
                .flatMap(node -> findNode(cluster, node.id()).stream())
                .toList());
  }

  /** The total capacity of the nodes that are not lost. */
  public static Resources capacityOf(List<YarnNode> nodes) {
    return nodes.stream()
        .filter(node -> node.state() != NodeState.LOST)
        .map(node -> node.report().capacity())
        .reduce(Resources.NONE, Resources::plus);
  }

  public Resources largestContainer() {
    return read(cluster ->
            cluster.nodesWith(Payload.SERVICE).map(ClusterNode::capacity).reduce(Resources::max))
        .orElseThrow(
            () ->
                Refusal.failed(
                    "no node runs YARN's containers; give one 'nodeServices: {yarn: {}}'"));
  }

  public List<YarnApp> apps() {
    return readRecoveredApps(cluster -> cluster.apps().filter(AppHandle::isYarnApp));
  }

  public YarnApp app(ApplicationId id) {
    return readRecoveredApps(cluster -> byYarnId.find(cluster, id.toString()).stream()).stream()
        .findFirst()
        .orElseThrow(() -> Refusal.notFound("app with id: " + id + " not found"));
  }

  /** Lists the app's containers. Only its owner and administrators may do so. */
  public List<ContainerOnNode> containers(Caller caller, YarnApp app) {
    List<Container> all = readManaged(caller, app, AppHandle::snapshot).containers();
    Map<String, YarnNode> nodes = nodesOf(all.stream());
    return all.stream().map(each -> new ContainerOnNode(each, nodes.get(each.node()))).toList();
  }

  /** Refuses a caller who may not manage the app. */
  private <T> T readManaged(Caller caller, YarnApp app, Function<AppHandle, T> question) {
    String id = app.report().id().toString();
    return Blocking.await(service.read(caller, cluster -> question.apply(cluster.managedApp(id))));
  }

  /** Finds a container of an app, live or ended. */
  public Optional<Container> container(AppId app, long number) {
    return read(cluster -> cluster.findApp(app).flatMap(found -> found.findContainer(number)));
  }

  /** Submits an app. Repeating a submission has no further effect. */
  public void submit(Caller caller, ApplicationSubmissionContext context) throws IOException {
    AppSpec spec = Submissions.specOf(context);
    String id = Submissions.idOf(spec);
    requireFits(requireNonNull(spec.master()).resources(), largestContainer());
    new LaunchTranslator(
            context.getApplicationId(),
            new AppId(0),
            caller.user(),
            0,
            site.signers(),
            site::yarnSite)
        .check(context.getAMContainerSpec());
    Consumer<ClusterView> idIsFree =
        cluster -> {
          if (byYarnId
              .find(cluster, id)
              .filter(app -> !app.user().equals(caller.user()))
              .isPresent()) {
            throw new Refusal(Refusal.Kind.CONFLICT, id + " is another user's; get a new id");
          }
        };
    SubmitReport submitted =
        Blocking.await(service.apps().submitYarnApp(caller, spec, id, idIsFree));
    masters.of(submitted.id());
  }

  public static void requireFits(Resources size, Resources largest) {
    if (!size.fitsIn(largest)) {
      throw Refusal.invalid(
          "a container of "
              + size
              + " is larger than any node, the largest of which has "
              + largest);
    }
  }

  /** Kills an app. If its AM has already unregistered, the app keeps the reported status. */
  public void kill(Caller caller, YarnApp app) {
    if (app.isOver()) {
      readManaged(caller, app, AppHandle::id);
    } else {
      Blocking.await(service.apps().kill(AppRequest.of(caller, app.report().id())));
    }
  }

  public String move(Caller caller, YarnApp app, String queue) {
    return Blocking.await(service.apps().move(AppRequest.of(caller, app.report().id()), queue))
        .queue();
  }

  public int prioritize(Caller caller, YarnApp app, int priority) {
    return Blocking.await(
            service.apps().prioritize(AppRequest.of(caller, app.report().id()), priority))
        .priority();
  }

  /**
   * Reads apps once their masters have recovered. Just after a takeover, an app would otherwise
   * seem never to have run.
   */
  private List<YarnApp> readRecoveredApps(Function<ClusterView, Stream<AppHandle>> select) {
    List<YarnApp> apps = readApps(select);
    List<Future<?>> recoveries =
        apps.stream()
            .filter(app -> app.checkpoint() == null && !app.report().state().isFinal())
            .<Future<?>>map(app -> masters.of(app.report().id()))
            .toList();
    Blocking.await(Future.join(recoveries).otherwiseEmpty());
    return recoveries.isEmpty() ? apps : readApps(select);
  }

  /**
   * The engine's thread only takes snapshots. Their containers are walked on the caller's thread.
   */
  private List<YarnApp> readApps(Function<ClusterView, Stream<AppHandle>> select) {
    List<AppCopy> copies =
        read(
            cluster ->
                select
                    .apply(cluster)
                    .map(
                        app ->
                            new AppCopy(
                                app.summary(), app.snapshot(), masters.checkpointOf(app.id())))
                    .toList());
    Map<String, YarnNode> nodes =
        nodesOf(copies.stream().flatMap(copy -> copy.attempts().stream()));
    return copies.stream().map(copy -> toYarnApp(copy, nodes)).toList();
  }

  private YarnApp toYarnApp(AppCopy copy, Map<String, YarnNode> nodes) {
    AppSpec spec = copy.app().spec();
    List<Container> attempts = copy.attempts();
    String page =
        service.member().active().map(MemberStatus.Address::url).orElse("")
            + "/apps/"
            + copy.report().id();
    return new YarnApp(
        ApplicationId.fromString(Submissions.idOf(spec)),
        copy.report(),
        Submissions.typeOf(spec),
        Submissions.tagsOf(spec),
        attempts,
        attempts.isEmpty() ? null : nodes.get(attempts.get(attempts.size() - 1).node()),
        copy.checkpoint(),
        YarnApp.Totals.of(copy.app().containers(), System.currentTimeMillis()),
        page);
  }

  /** The containers' nodes by name, without the nodes that the ResourceManager has forgotten. */
  private Map<String, YarnNode> nodesOf(Stream<Container> containers) {
    List<String> names = containers.map(Container::node).distinct().toList();
    return read(
        cluster ->
            names.stream()
                .flatMap(name -> findNode(cluster, name).stream())
                .collect(Collectors.toMap(node -> node.report().id(), node -> node)));
  }

  private static Optional<YarnNode> findNode(ClusterView cluster, String id) {
    return cluster
        .findNode(id)
        .map(report -> new YarnNode(YarnRecords.idOf(id, cluster.servicesOn(id)), report));
  }

  private <T> T read(Function<ClusterView, T> question) {
    return Blocking.await(service.read(ResourceManagerService.GATEWAY, question));
  }
}
