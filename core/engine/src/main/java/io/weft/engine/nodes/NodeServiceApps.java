package io.weft.engine.nodes;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.Node;
import io.weft.protocol.session.NodeOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Tracks the nodes whose node services keep something for an app, and tells those nodes when the
 * app is over. Nothing here is journaled, because the nodes report it again at each join.
 */
public final class NodeServiceApps {
  private final Map<AppId, Set<String>> nodesByApp = new TreeMap<>();
  private final Map<String, Set<AppId>> dataByNode = new HashMap<>();
  private final Ledger ledger;
  private long nowMillis;

  NodeServiceApps(Ledger ledger) {
    this.ledger = ledger;
  }

  public void onServes(String node, AppId app) {
    nodesByApp.computeIfAbsent(app, first -> new TreeSet<>()).add(node);
  }

  public void onKeepsData(String node, AppId app) {
    onServes(node, app);
    dataByNode.computeIfAbsent(node, first -> new TreeSet<>()).add(app);
    ledger.changed();
  }

  /**
   * Forgets a joining node's data. The node has either lost that data, or is about to report it
   * again.
   */
  void onJoin(String node) {
    dataByNode.remove(node);
  }

  /** The live apps that have data on a node, and would lose the data if the node stopped. */
  public List<App> withDataOn(Node node) {
    return dataByNode.getOrDefault(node.id(), Set.of()).stream()
        .flatMap(id -> ledger.state().findApp(id).stream())
        .filter(app -> !app.hasEnded())
        .toList();
  }

  /** Whether a node is being drained, and its deadline had not come at the last tick. */
  public boolean hasTimeLeft(Node node) {
    Long deadlineMillis = node.drainDeadlineMillis();
    return deadlineMillis != null && nowMillis < deadlineMillis;
  }

  void tick(long tickMillis) {
    nowMillis = tickMillis;
    List<AppId> over =
        nodesByApp.keySet().stream()
            .filter(id -> ledger.state().findApp(id).map(App::isSettled).orElse(true))
            .toList();
    for (AppId app : over) {
      for (String node : requireNonNull(nodesByApp.remove(app))) {
        ledger.order(node, new NodeOrder.AppOver(app));
        dataByNode.computeIfPresent(
            node, (same, apps) -> apps.remove(app) && apps.isEmpty() ? null : apps);
      }
    }
  }
}
