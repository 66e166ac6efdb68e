package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.query.AppSnapshot;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.Node;
import io.weft.journal.messages.MemberInfo;
import io.weft.protocol.Caller;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.QueueReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.rm.Gateway;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.YarnCheckpoint;
import io.weft.yarn.shared.Payload;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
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
  private final ResourceManagerVerticle manager;
  private final Masters masters;
  private final SiteFiles site;

  public YarnCluster(Gateway.Host host, Masters masters, SiteFiles site) {

    this.manager = host.manager();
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
    return Waits.on(manager.group().known()).scheduler();
  }

  public List<QueueReport> queues() {
    return read(Reports::queues);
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
    return read(reports -> yarnNodes(reports).map(node -> viewOf(reports, node)).toList());
  }

  /** Of the nodes that are not lost. */
  public static Resources capacityOf(List<YarnNode> nodes) {
    return nodes.stream()
        .filter(node -> node.state() != NodeState.LOST)
        .map(node -> node.report().capacity())
        .reduce(Resources.NONE, Resources::plus);
  }

  public Resources largestContainer() {
    return read(reports ->
            yarnNodes(reports).map(node -> node.profile().capacity()).reduce(Resources::max))
        .orElseThrow(
            () ->
                Refusal.failed(
                    "no node runs YARN's containers; give one 'nodeServices: {yarn: {}}'"));
  }

  public List<YarnApp> apps() {
    return withMasters(state -> state.apps().stream().filter(Submissions::isYarns));
  }

  public YarnApp app(ApplicationId id) {
    return withMasters(state -> byYarnId.find(state, id.toString()).stream()).stream()
        .findFirst()
        .orElseThrow(() -> Refusal.notFound("app with id: " + id + " not found"));
  }

  /** For the app's owner and administrators. */
  public List<Placed> containers(Caller caller, YarnApp app) {
    requireAccess(caller, app);
    List<Container> all =
        read(reports -> reports.state().findApp(app.report().id()).map(AppSnapshot::of))
            .map(AppSnapshot::containers)
            .orElse(List.of());
    Map<String, YarnNode> nodes = nodesOf(all.stream());
    return all.stream().map(each -> new Placed(each, nodes.get(each.node()))).toList();
  }

  private void requireAccess(Caller caller, YarnApp app) {
    read(reports -> reports.spec(caller, app.report().id().toString()));
  }

  /** One of an app's, in any state. */
  public Optional<Container> container(AppId app, long number) {
    return read(
        reports ->
            reports
                .state()
                .findApp(app)
                .flatMap(
                    found ->
                        found.containers().from(new ContainerId(0, number)).stream().findFirst())
                .filter(each -> each.id().number() == number));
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
    manager.disk().requireRoom(0);
    SubmitReport submitted =
        Waits.on(
            manager.decide(
                (engine, now) -> {
                  if (byYarnId
                      .find(engine.reports().state(), id)
                      .filter(app -> !app.user().equals(caller.user()))
                      .isPresent()) {
                    throw new Refusal(
                        Refusal.Kind.CONFLICT, id + " is another user's; get a new id");
                  }
                  return engine.submit(new SubmitRequest(caller, spec, MasterSpec.YARN, id), now);
                }));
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
      requireAccess(caller, app);
    } else {
      Waits.on(manager.commands().kill(caller, app.report().id().toString()));
    }
  }

  public String move(Caller caller, YarnApp app, String queue) {
    return Waits.on(manager.commands().move(caller, app.report().id().toString(), queue)).queue();
  }

  public int prioritize(Caller caller, YarnApp app, int priority) {
    return Waits.on(manager.commands().prioritize(caller, app.report().id().toString(), priority))
        .priority();
  }

  /** Just after a takeover, an app whose master has not recovered would seem never to have run. */
  private List<YarnApp> withMasters(Function<ClusterState, Stream<App>> wanted) {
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
  private List<YarnApp> viewsOf(Function<ClusterState, Stream<App>> wanted) {
    List<Copy> copies =
        read(
            reports ->
                wanted
                    .apply(reports.state())
                    .map(
                        app ->
                            new Copy(
                                reports.summary(app),
                                AppSnapshot.of(app),
                                masters.memoryOf(app.id())))
                    .toList());
    Map<String, YarnNode> nodes =
        nodesOf(copies.stream().flatMap(copy -> copy.attempts().stream()));
    return copies.stream().map(copy -> viewOf(copy, nodes)).toList();
  }

  private YarnApp viewOf(Copy copy, Map<String, YarnNode> nodes) {
    AppSpec spec = copy.app().spec();
    List<Container> attempts = copy.attempts();
    String page =
        manager.status().active().map(MemberInfo::url).orElse("") + "/apps/" + copy.report().id();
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
        reports ->
            names.stream()
                .flatMap(name -> reports.state().findNode(name).stream())
                .collect(Collectors.toMap(Node::id, node -> viewOf(reports, node))));
  }

  private static YarnNode viewOf(Reports reports, Node node) {
    return new YarnNode(
        YarnRecords.idOf(node.id(), node.profile().services()), reports.report(node));
  }

  private static Stream<Node> yarnNodes(Reports reports) {
    return reports.state().nodes().stream()
        .filter(node -> node.profile().services().containsKey(Payload.SERVICE));
  }

  private <T> T read(Function<Reports, T> question) {
    return Waits.on(manager.read(question));
  }
}
