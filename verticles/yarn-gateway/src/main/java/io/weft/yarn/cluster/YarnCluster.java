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
 * The cluster as YARN's clients see it. It has only the apps that came through the gateway, and the
 * nodes that can run them.
 */
public final class YarnCluster {
  /** A container, and its node unless that is forgotten. */
  public record Placed(Container container, @Nullable YarnNode node) {}

  private record Copy(AppReport report, AppSnapshot app, @Nullable YarnCheckpoint memory) {
    List<Container> attempts() {
      return app.containers().stream().filter(Asks::isMaster).toList();
    }
  }

  /** As in YARN, ids begin anew, under the time at which their ResourceManager started. */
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
    return Waits.on(service.cluster().lastKnownReport()).scheduler();
  }

  public List<QueueReport> queues() {
    return read(ClusterView::queues);
  }

  /** By its path, with or without the root, or by its last part. */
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

  /** Of the nodes that are not lost. */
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
    return withMasters(cluster -> cluster.apps().filter(AppHandle::isYarnApp));
  }

  public YarnApp app(ApplicationId id) {
    return withMasters(cluster -> byYarnId.find(cluster, id.toString()).stream()).stream()
        .findFirst()
        .orElseThrow(() -> Refusal.notFound("app with id: " + id + " not found"));
  }

  /** For the app's owner and administrators. */
  public List<Placed> containers(Caller caller, YarnApp app) {
    List<Container> all = readManaged(caller, app, AppHandle::snapshot).containers();
    Map<String, YarnNode> nodes = nodesOf(all.stream());
    return all.stream().map(each -> new Placed(each, nodes.get(each.node()))).toList();
  }

  /** Refuses a caller who may not manage the app. */
  private <T> T readManaged(Caller caller, YarnApp app, Function<AppHandle, T> question) {
    String id = app.report().id().toString();
    return Waits.on(service.read(caller, cluster -> question.apply(cluster.managedApp(id))));
  }

  /** One of an app's, in any state. */
  public Optional<Container> container(AppId app, long number) {
    return read(cluster -> cluster.findApp(app).flatMap(found -> found.findContainer(number)));
  }

  /** The same again has no further effect. */
  public void submit(Caller caller, ApplicationSubmissionContext context) throws IOException {
    AppSpec spec = Submissions.specOf(context);
    String id = Submissions.idOf(spec);
    requireFits(requireNonNull(spec.master()).resources(), largestContainer());
    new Launches(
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
    SubmitReport submitted = Waits.on(service.apps().submitYarnApp(caller, spec, id, idIsFree));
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

  /** One that has unregistered keeps its verdict. */
  public void kill(Caller caller, YarnApp app) {
    if (app.isOver()) {
      readManaged(caller, app, AppHandle::id);
    } else {
      Waits.on(service.apps().kill(AppRequest.of(caller, app.report().id())));
    }
  }

  public String move(Caller caller, YarnApp app, String queue) {
    return Waits.on(service.apps().move(AppRequest.of(caller, app.report().id()), queue)).queue();
  }

  public int prioritize(Caller caller, YarnApp app, int priority) {
    return Waits.on(service.apps().prioritize(AppRequest.of(caller, app.report().id()), priority))
        .priority();
  }

  /** Just after a takeover, an app whose master has not recovered would seem never to have run. */
  private List<YarnApp> withMasters(Function<ClusterView, Stream<AppHandle>> wanted) {
    List<YarnApp> apps = viewsOf(wanted);
    List<Future<?>> recoveries =
        apps.stream()
            .filter(app -> app.memory() == null && !app.report().state().isFinal())
            .<Future<?>>map(app -> masters.of(app.report().id()))
            .toList();
    Waits.on(Future.join(recoveries).otherwiseEmpty());
    return recoveries.isEmpty() ? apps : viewsOf(wanted);
  }

  /** The engine's thread only copies. The containers are walked on the caller's. */
  private List<YarnApp> viewsOf(Function<ClusterView, Stream<AppHandle>> wanted) {
    List<Copy> copies =
        read(
            cluster ->
                wanted
                    .apply(cluster)
                    .map(app -> new Copy(app.summary(), app.snapshot(), masters.memoryOf(app.id())))
                    .toList());
    Map<String, YarnNode> nodes =
        nodesOf(copies.stream().flatMap(copy -> copy.attempts().stream()));
    return copies.stream().map(copy -> viewOf(copy, nodes)).toList();
  }

  private YarnApp viewOf(Copy copy, Map<String, YarnNode> nodes) {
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
        copy.memory(),
        YarnApp.Totals.of(copy.app().containers(), System.currentTimeMillis()),
        page);
  }

  /** By name, without those that are forgotten. */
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
    return Waits.on(service.read(ResourceManagerService.GATEWAY, question));
  }
}
