package io.weft.engine.alerts;

import io.weft.api.AlertEvent;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.state.Delivery;
import io.weft.engine.state.Entry;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Turns what happens into alerts. It sees each entry as the entry is recorded, so an alert is in
 * the journal whenever its cause is. A node posts a user's alert, and the engine's caller posts the
 * operators'.
 */
public final class AlertManager {
  /** A try at an operators' alert. An {@code urgent} one must not wait for the journal. */
  public record OperatorPost(Post post, boolean urgent) {}

  private final Ledger ledger;
  private final Deliveries deliveries;
  private final SendingNodes nodes;
  private final Notifier notifier;
  private final AppAlerts apps;
  private final ClusterAlerts cluster;

  public AlertManager(Ledger ledger, NodeLiveness liveness, EngineLimits limits, long epoch) {
    this.ledger = ledger;
    this.deliveries = new Deliveries(ledger);
    this.nodes = new SendingNodes(ledger.state(), liveness);
    this.notifier = new Notifier(ledger, deliveries, limits.alerts(), epoch);
    this.apps = new AppAlerts(ledger, notifier);
    this.cluster = new ClusterAlerts(ledger, liveness, notifier, limits);
    ledger.observe(this::onRecorded, apps::onContainerChanged);
  }

  public void tick(long elapsedMillis, long nowMillis) {
    apps.tick(elapsedMillis, nowMillis);
    cluster.tick(elapsedMillis);
    deliveries.tick(elapsedMillis, nodes::isInTouch, nowMillis);
    deliveries.users().forEach(user -> orderPosts(user, nowMillis));
  }

  public void onPosted(String node, NodeEvent.AlertPosted posted, long nowMillis) {
    deliveries
        .onResult(posted.id(), node, posted.result(), nowMillis)
        .ifPresent(user -> orderPosts(user, nowMillis));
  }

  /** Looks for the cluster's problems, and returns the tries that are due. Call it at each tick. */
  public List<OperatorPost> watchCluster(ManagerHealth managers, long nowMillis) {
    cluster.watch(managers, nowMillis);
    return operatorPosts();
  }

  /** Takes the result of an {@link OperatorPost}, and returns the tries that are due. */
  public List<OperatorPost> onOperatorPosted(String id, PostResult result, long nowMillis) {
    deliveries.onResult(id, null, result, nowMillis);
    return operatorPosts();
  }

  /** Tells a schedule's webhooks why a run of it has not started. */
  public void tellOwner(StoredSchedule schedule, AlertEvent event, String what, long nowMillis) {
    String message = "the schedule " + schedule.name() + " " + what;
    notifier.tellOwner(schedule, Notifier.News.of(event, List.of(), message), nowMillis);
  }

  private void onRecorded(Entry entry) {
    if (entry instanceof Entry.AppEnded ended) {
      apps.onAppEnded(ended);
    } else if (entry instanceof Entry.EventRecorded recorded) {
      apps.onEvent(recorded.event());
    } else if (entry instanceof Entry.NodeLost lost) {
      cluster.onNodeLost(lost.node());
    }
  }

  private void orderPosts(String user, long nowMillis) {
    for (Receiver receiver : deliveries.due(user)) {
      Optional<String> node = nodes.choose(receiver.next(), receiver.lastNode());
      if (node.isPresent()) {
        ledger.order(node.get(), new NodeOrder.PostAlert(deliveries.begin(receiver, node.get())));
      } else if (nodes.areJoining()) {
        deliveries.postpone(receiver);
      } else {
        deliveries.fail(receiver, receiver.next(), SendingNodes.NONE, nowMillis);
      }
    }
  }

  /** A full disk stops the journal, so the alert about it cannot wait for a commit. */
  private List<OperatorPost> operatorPosts() {
    List<OperatorPost> posts = new ArrayList<>();
    for (Receiver receiver : deliveries.due(Delivery.OPERATORS)) {
      boolean urgent = receiver.next().alert().event() == AlertEvent.LOW_DISK;
      posts.add(new OperatorPost(deliveries.begin(receiver, null), urgent));
    }
    return posts;
  }
}
