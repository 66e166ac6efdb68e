package io.weft.engine.proxy;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Launches;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.Node;
import io.weft.protocol.Blob;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.proxy.ProxyUpdate;
import io.weft.protocol.session.NodeOrder;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Runs the proxies, as the containers of one app that the cluster itself owns.
 *
 * <p>The app has no master and is in no queue, and its containers take no room. So a proxy starts
 * on a full node, is never preempted, and stays on a drained node, whose address clients still use.
 */
final class ProxyFleet {
  private static final String USER = "(weft)";
  private static final String NAME = "proxy";
  private static final TaskSpec PROXY =
      TaskSpec.of(NAME, 1, TaskSpec.DEFAULT_SIZE, Launch.of("weft-proxy"));

  private final Ledger ledger;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Lifecycle lifecycle;
  private final long epoch;
  private final Map<String, NodeProxy> byNode = new TreeMap<>();
  private @Nullable App app;

  ProxyFleet(Ledger ledger, NodeLiveness liveness, Lifecycle lifecycle, long epoch) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.liveness = liveness;
    this.lifecycle = lifecycle;
    this.epoch = epoch;
    for (App each : state.appIndex().unsettled().stream().filter(App::isProxy).toList()) {
      app = each;
      for (Container container : each.containers().live()) {
        NodeProxy proxy = byNode.computeIfAbsent(container.node(), NodeProxy::new);
        proxy.container = container.id();
        proxy.mayHaveTable = true;
      }
    }
  }

  boolean isEmpty() {
    return byNode.isEmpty() && app == null;
  }

  Collection<NodeProxy> all() {
    return byNode.values();
  }

  Optional<NodeProxy> on(String node) {
    return Optional.ofNullable(byNode.get(node));
  }

  /** Only one of the proxies on a host can listen on a port. */
  String hostOf(NodeProxy proxy) {
    return state.findNode(proxy.node).map(node -> node.profile().host()).orElse(proxy.node);
  }

  /** Whether a node could run a proxy now. */
  boolean canRunOn(Node node) {
    return liveness.isInTouch(node.id())
        && node.profile().version().featureLevel() >= FeatureLevel.PROXY;
  }

  /** Notes the proxies that have ended. */
  void collectExits(long uptimeMillis) {
    boolean any = false;
    for (NodeProxy proxy : byNode.values()) {
      ContainerId id = proxy.container;
      if (id != null && state.findLive(id).isEmpty()) {
        any = true;
        proxy.onEnded(
            Optional.ofNullable(app)
                .filter(live -> !live.hasEnded())
                .flatMap(live -> live.containers().find(id))
                .orElse(null),
            uptimeMillis);
      }
    }
    if (app != null && app.hasEnded()) {
      app = null;
    }
    byNode
        .values()
        .removeIf(
            proxy ->
                proxy.container == null && (app == null || state.findNode(proxy.node).isEmpty()));
    if (any && app != null) {
      // No master needs these exits.
      ledger.record(
          new Entry.CheckpointSaved(app.id(), new Blob(new byte[0]), app.recovery().exitCount()));
      lifecycle.trimHistory(app);
    }
  }

  /** Starts a proxy on a node, unless it has one or must pause first. */
  void ensureOn(Node node, long uptimeMillis, long nowMillis) {
    if (!canRunOn(node)) {
      return;
    }
    NodeProxy proxy = byNode.computeIfAbsent(node.id(), NodeProxy::new);
    if (proxy.container == null && uptimeMillis >= proxy.startsAtMillis) {
      App owner = app == null ? submit(nowMillis) : app;
      ContainerId id = state.nextContainerId(epoch);
      Ask ask =
          Ask.of(id.toString(), 1, PROXY.resources(), PROXY.launch())
              .withFirstTask(new Task(NAME, 0, 1, 1));
      Launches.Reference launch = owner.launches().referenceTo(PROXY.launch());
      ledger.record(
          new Entry.AskAdded(
              owner.id(), ask.withLaunch(launch.unstored()), Resources.NONE, launch.number()));
      lifecycle.grant(
          owner, ask, new Entry.ContainerGranted(owner.id(), ask.key(), id, node.id(), nowMillis));
      ledger.nodeChanged(node.id());
      proxy.container = id;
    }
  }

  void stop(long nowMillis) {
    if (app != null) {
      lifecycle.endApp(app, Outcome.succeeded("no service needs it any more"), nowMillis);
    }
  }

  void send(NodeProxy proxy, ProxyUpdate update) {
    ledger.order(proxy.node, new NodeOrder.ToProxy(requireNonNull(proxy.container), update));
  }

  private App submit(long nowMillis) {
    AppId id = state.nextAppId();
    ledger.record(
        new Entry.AppSubmitted(
            id,
            USER,
            List.of(),
            "",
            0,
            AppSpec.ofTasks(NAME, List.of(PROXY)),
            MasterSpec.PROXY,
            null,
            nowMillis,
            null,
            null),
        id);
    app = state.app(id);
    return app;
  }
}
