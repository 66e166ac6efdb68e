package io.weft.engine;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.engine.state.App;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Tells the nodes whose services keep something for an app when that is over. They ask again at
 * each join.
 */
final class ServedApps {
  private final Map<AppId, Set<String>> nodesByApp = new TreeMap<>();
  private final Ledger ledger;

  ServedApps(Ledger ledger) {
    this.ledger = ledger;
  }

  void serves(String node, AppId app) {
    nodesByApp.computeIfAbsent(app, first -> new TreeSet<>()).add(node);
  }

  void tick() {
    List<AppId> over =
        nodesByApp.keySet().stream()
            .filter(id -> ledger.state().findApp(id).map(App::isSettled).orElse(true))
            .toList();
    for (AppId app : over) {
      requireNonNull(nodesByApp.remove(app))
          .forEach(node -> ledger.order(node, new NodeOrder.AppOver(app)));
    }
  }
}
