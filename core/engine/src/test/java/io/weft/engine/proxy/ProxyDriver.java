package io.weft.engine.proxy;

import static io.weft.engine.EngineHarness.OWNER;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.Upstream;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.Effect;
import io.weft.protocol.Caller;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.proxy.ProxyTable;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Plays nodes with their proxies, and the masters of services, against an engine. */
final class ProxyDriver {
  final EngineHarness cluster = new EngineHarness();

  /** By node, the table of its proxy. */
  final Map<String, ProxyTable> tables = new TreeMap<>();

  /** The nodes whose proxies take updates and answer nothing. */
  final Set<String> silent = new HashSet<>();

  final Map<ContainerId, Grant> started = new HashMap<>();
  final Set<ContainerId> stopped = new HashSet<>();
  final Map<ContainerId, List<Upstream>> availableByMaster = new HashMap<>();
  final Map<String, List<ContainerId>> busy = new HashMap<>();
  final Map<String, Map<Integer, String>> problems = new HashMap<>();
  final Map<String, String> networks = new HashMap<>();

  private final Map<String, ContainerId> proxies = new TreeMap<>();
  private final Map<String, Long> applied = new HashMap<>();
  private final List<String> nodes;

  ProxyDriver(String... nodes) {
    this.nodes = List.of(nodes);
    this.nodes.forEach(node -> cluster.join(profile(node)));
  }

  static ServiceSpec service(String name, String... ports) {
    Serving serving =
        new Serving(List.of(ports), null, Duration.ofSeconds(5), Duration.ofSeconds(6), false);
    return ServiceSpec.of(name, 1, EngineHarness.gib(1), Launch.of(name).withServing(serving));
  }

  static ServiceSpec using(String name, String upstream) {
    ServiceSpec plain = service(name);
    return ServiceSpec.of(
        name,
        1,
        plain.resources(),
        plain.launch().withServing(plain.serving().withUses(List.of(Upstream.parse(upstream)))));
  }

  static AppSpec app(String name, ServiceSpec... services) {
    return AppSpec.ofServices(name, List.of(services));
  }

  static AppSpec exposing(String name, Expose... exposed) {
    return app(name, service("web", "http").withExpose(List.of(exposed)));
  }

  AppId deploy(AppSpec spec) {
    return deploy(OWNER, spec);
  }

  AppId deploy(Caller caller, AppSpec spec) {
    AppId id = cluster.deploy(caller, spec, null).id();
    settle();
    return id;
  }

  /** Asks for an instance as the master would, and returns its container. */
  ContainerId ask(AppId app, String name, int index) {
    Revision revision = cluster.state().app(app).revisions().current();
    ServiceSpec service = revision.spec().service(name).orElseThrow();
    String key = "for " + cluster.state().nextContainerId(0);
    Task task = new Task(name, index, index + 1, 1, revision.versionOf(service));
    cluster.call(
        cluster.master(app),
        new MasterCall.AddAsk(
            Ask.of(key, 1, service.resources(), service.launch()).withFirstTask(task)));
    settle();
    return cluster.liveTasks(app).stream()
        .filter(each -> key.equals(each.ask()))
        .findFirst()
        .orElseThrow()
        .id();
  }

  ContainerId addInstance(AppId app, String name, int index) {
    ContainerId id = ask(app, name, index);
    Map<String, Integer> ports = new TreeMap<>();
    cluster
        .state()
        .app(app)
        .spec()
        .service(name)
        .orElseThrow()
        .serving()
        .ports()
        .forEach(port -> ports.put(port, 20_000 + (int) id.number()));
    cluster.send(
        cluster.nodeOf(id),
        new NodeEvent.Started(id, 1, new Endpoint(cluster.nodeOf(id), ports)),
        new NodeEvent.Ready(id, false));
    settle();
    return id;
  }

  void stop(ContainerId instance) {
    cluster.call(
        cluster.master(cluster.state().findLive(instance).orElseThrow().app()),
        new MasterCall.StopContainer(instance));
    settle();
  }

  void accept(AppId app) {
    cluster.call(
        cluster.master(app),
        new MasterCall.AcceptRevision(cluster.state().app(app).revisions().current().number()));
    settle();
  }

  /** Kills an app, and lets its containers exit. */
  void remove(AppId app) {
    cluster.kill(app.toString());
    settle();
    cluster.state().app(app).containers().live().forEach(each -> exit(each.id()));
  }

  void exit(ContainerId container) {
    proxies.values().remove(container);
    cluster.exit(container, 1);
    settle();
  }

  ContainerId proxyOn(String node) {
    return proxies.get(node);
  }

  void report(String node) {
    sendStatus(
        node,
        new ProxyStatus(
            applied.get(node),
            busy.getOrDefault(node, List.of()),
            problems.getOrDefault(node, Map.of())));
    settle();
  }

  void elapse(int seconds) {
    for (int second = 0; second < seconds; second++) {
      cluster.elapse(1, nodes.toArray(String[]::new));
      settle();
    }
  }

  /** Joins the engine again, as after a takeover. */
  void rejoin(String node) {
    cluster.join(
        profile(node),
        cluster.state().node(node).containers().stream()
            .map(NodeEvent.Preparing::new)
            .toArray(NodeEvent[]::new));
    sendStatus(node, ProxyStatus.SUBSCRIBE);
    settle();
  }

  void settle() {
    for (List<Effect> effects = cluster.takeEffects();
        !effects.isEmpty();
        effects = cluster.takeEffects()) {
      effects.forEach(this::obey);
    }
  }

  private void obey(Effect effect) {
    if (effect instanceof Effect.StartContainer start) {
      Grant grant = start.grant();
      started.put(grant.id(), grant);
      if (grant.work() instanceof Grant.Proxy) {
        proxies.put(grant.node(), grant.id());
        tables.put(grant.node(), new ProxyTable());
        cluster.start(grant.id());
        sendStatus(grant.node(), ProxyStatus.SUBSCRIBE);
      }
    } else if (effect instanceof Effect.SendOrder sent) {
      obey(sent.node(), sent.order());
    }
  }

  private void obey(String node, NodeOrder order) {
    if (order instanceof NodeOrder.Stop stop) {
      stopped.add(stop.container());
    } else if (order instanceof NodeOrder.ToMaster told
        && told.event() instanceof MasterEvent.Upstreams upstreams) {
      availableByMaster.put(told.container(), upstreams.available());
    } else if (order instanceof NodeOrder.ToProxy told) {
      tables.get(node).apply(told.update());
      applied.put(node, told.update().number());
      if (!silent.contains(node)) {
        report(node);
      }
    }
  }

  private void sendStatus(String node, ProxyStatus status) {
    cluster.send(node, new NodeEvent.FromProxy(proxies.get(node), status));
  }

  private NodeProfile profile(String node) {
    return new NodeProfile(
            node,
            "store",
            Resources.of(4 * Sizes.GIB, 64),
            "rack",
            List.of(),
            "none",
            "http://" + node + ":7071",
            1,
            "")
        .onNetwork(networks.getOrDefault(node, node));
  }
}
