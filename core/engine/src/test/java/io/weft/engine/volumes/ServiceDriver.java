package io.weft.engine.volumes;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.Effect;
import io.weft.protocol.FoundVolume;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.VolumeInfo;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.VolumeReport;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Plays the nodes and the master of an app with one service. The master asks whenever told to. */
final class ServiceDriver {
  static final Serving WITH_VOLUME = Serving.DEFAULT.withVolumes(List.of("data"));
  static final Serving WITH_PORT =
      new Serving(List.of("http"), null, Duration.ofMinutes(1), Duration.ZERO, false)
          .withFixedPorts(Map.of("http", 8080));

  final EngineHarness cluster = new EngineHarness();

  /** The volumes on each node's disk. */
  final Map<String, Set<VolumeInfo>> disks = new TreeMap<>();

  private final Map<String, NodeProfile> profiles = new TreeMap<>();
  private int asks;

  static ServiceSpec service(String program, int instances, Serving serving) {
    return ServiceSpec.of(
        "db", instances, EngineHarness.gib(1), Launch.of(program).withServing(serving));
  }

  /** Adds a node of 4 GiB. */
  void addNode(String id, String host, String... labels) {
    profiles.put(
        id,
        new NodeProfile(
                id,
                "store",
                Resources.of(4 * Sizes.GIB, 64),
                "rack",
                List.of(labels),
                "none",
                "",
                1,
                "")
            .onNetwork(host));
    disks.put(id, new LinkedHashSet<>());
    join(id);
  }

  /** Joins with the node's volumes, and with the containers that the state has for it. */
  void join(String node) {
    Stream<NodeEvent> running =
        cluster.state().findNode(node).stream()
            .flatMap(known -> known.containers().stream())
            .map(id -> new NodeEvent.Started(id, 1, null));
    cluster.join(
        profiles.get(node),
        Stream.concat(Stream.of(inventory(node)), running).toArray(NodeEvent[]::new));
  }

  /** Lets time pass in which all other nodes are heard from, until this node is lost. */
  void lose(String node) {
    cluster.elapse(
        12, profiles.keySet().stream().filter(other -> !other.equals(node)).toArray(String[]::new));
  }

  AppId deploy(String name, ServiceSpec service) {
    return cluster
        .deploy(EngineHarness.OWNER, AppSpec.ofServices(name, List.of(service)), null)
        .id();
  }

  void ask(AppId app, int index) {
    Revision revision = cluster.state().app(app).revisions().current();
    ServiceSpec service = revision.spec().services().get(0);
    Task task = new Task("db", index, index + 1, 1, revision.versionOf(service));
    cluster.call(
        cluster.master(app),
        new MasterCall.AddAsk(
            Ask.of("ask" + ++asks, 1, service.resources(), service.launch()).withFirstTask(task)));
  }

  /** Asks for an instance, which must be granted at once, and makes it ready. */
  Container run(AppId app, int index) {
    ask(app, index);
    return launch(newest(app));
  }

  Container newest(AppId app) {
    List<Container> live = cluster.liveTasks(app);
    return live.get(live.size() - 1);
  }

  /** Makes the container's volumes as its node would, and then makes it ready. */
  Container launch(Container container) {
    disks.get(container.node()).addAll(attachment(container).toCreate());
    cluster.send(container.node(), inventory(container.node()));
    cluster.start(container.id());
    cluster.send(container.node(), new NodeEvent.Ready(container.id(), false));
    return container;
  }

  NodeOrder.AttachVolumes attachment(Container container) {
    cluster.takeEffects();
    cluster.send(container.node(), new NodeEvent.NeedsVolumes(container.id()));
    return orders(NodeOrder.AttachVolumes.class).get(0);
  }

  <T extends NodeOrder> List<T> orders(Class<T> kind) {
    return cluster.takeEffects().stream()
        .flatMap(
            effect ->
                effect instanceof Effect.SendOrder sent ? Stream.of(sent.order()) : Stream.of())
        .filter(kind::isInstance)
        .map(kind::cast)
        .toList();
  }

  /** Returns the cause with which the instance was stopped, or null if that was declined. */
  ExitCause retire(Container instance) {
    cluster.call(cluster.master(instance.app()), new MasterCall.Retire(instance.id()));
    return cluster.state().findLive(instance.id()).orElseThrow().stopCause();
  }

  List<VolumeReport> volumes() {
    return cluster.step(engine -> engine.withVolumes(volumes -> volumes.list(any -> true)));
  }

  VolumeReport delete(String name, boolean force) {
    return cluster.step(
        engine ->
            engine.withVolumes(
                volumes -> volumes.delete(EngineHarness.OWNER, any -> true, name, force, 0)));
  }

  String why(AppId app) {
    return cluster.why(app).stream().map(Reason::message).collect(Collectors.joining("\n"));
  }

  NodeEvent inventory(String node) {
    return new NodeEvent.HasVolumes(
        disks.get(node).stream().map(info -> new FoundVolume(info, 7)).toList());
  }
}
