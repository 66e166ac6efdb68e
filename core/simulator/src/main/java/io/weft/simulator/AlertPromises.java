package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.vertx.core.json.JsonObject;
import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.ExitCause;
import io.weft.api.Webhook;
import io.weft.engine.decision.AlertSettings;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.report.EventReport;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Checks that every alert that is due is delivered at least once, always under one id, and that no
 * other alert is posted. What is due is worked out from the final state, without the outbox.
 */
final class AlertPromises {
  private static final String PROMISE = "13: ";
  private static final int CRASHES = 5;

  private final Map<String, String> bodies = new HashMap<>();

  /** The ids under which each fact was posted. */
  private final Map<String, Set<String>> posted = new TreeMap<>();

  private final Set<String> delivered = new HashSet<>();
  private final Timeline time;
  private boolean operatorsListen;

  AlertPromises(Timeline time) {
    this.time = time;
  }

  /** Call it before the ResourceManagers start. */
  void addOperatorsWebhook() {
    operatorsListen = true;
  }

  AlertSettings settings() {
    Webhook webhook = new Webhook("http://operators", null, List.of(AlertEvent.NODE_LOST));
    return new AlertSettings(
        "simulated", World.KEY.id(), operatorsListen ? List.of(webhook) : List.of());
  }

  /** Notes a request that has reached its receiver, which has {@code accepted} it or not. */
  void received(Host from, Post post, boolean accepted) {
    JsonObject body = new JsonObject(post.body());
    time.check(
        body.containsKey("app") == from instanceof NodeManagerHost,
        () -> PROMISE + from + " has posted " + post.body());
    time.check(
        bodies.computeIfAbsent(post.id(), first -> post.body()).equals(post.body()),
        () -> PROMISE + "two alerts have the id " + post.id());
    for (String fact : factsIn(body)) {
      posted.computeIfAbsent(fact, first -> new HashSet<>()).add(post.id());
      if (accepted && delivered.add(fact)) {
        time.log("the alert '" + fact + "' is delivered");
      }
    }
  }

  void auditFinalState(ClusterState state) {
    Set<String> due = new TreeSet<>();
    Set<String> allowed = new HashSet<>();
    state.apps().stream()
        .filter(app -> !app.spec().webhooks().isEmpty())
        .forEach(app -> addFactsOf(app, due, allowed));
    List<EventReport> events = state.events().newestFirst().toList();
    for (EventReport event : events) {
      AppId app = event.app();
      if (event.kind().equals("reverted")
          && !state.app(requireNonNull(app)).spec().webhooks().isEmpty()) {
        due.add("reverted " + app + " " + event.message());
      } else if (event.kind().equals("lost") && operatorsListen) {
        boolean wasDrained =
            events.stream()
                .anyMatch(
                    other -> other.user() != null && Objects.equals(other.node(), event.node()));
        (wasDrained ? allowed : due).add("node-lost " + event.node());
      }
    }
    due.forEach(
        fact ->
            time.check(
                delivered.contains(fact), () -> PROMISE + "'" + fact + "' was never delivered"));
    posted.forEach(
        (fact, ids) -> {
          time.check(
              due.contains(fact) || allowed.contains(fact),
              () -> PROMISE + "'" + fact + "' was not due");
          // A service that goes on crashing is reported once more after each update.
          long updates =
              events.stream()
                  .filter(
                      event ->
                          event.kind().equals("updated") && fact.equals("crashing " + event.app()))
                  .count();
          time.check(
              ids.size() <= 1 + updates,
              () -> PROMISE + "'" + fact + "' was posted under " + ids.size() + " ids");
        });
  }

  /** A crash that is reported just as its app is killed may or may not count. */
  private static void addFactsOf(App app, Set<String> due, Set<String> allowed) {
    due.add(app.state().name().toLowerCase(Locale.ROOT) + " " + app.id());
    long endMillis = requireNonNull(app.ended()).atMillis();
    if (keptCrashing(app, endMillis)) {
      due.add("crashing " + app.id());
    } else if (keptCrashing(app, endMillis + 1)) {
      allowed.add("crashing " + app.id());
    }
  }

  /**
   * The service of {@link AlertWorkload} has one instance, and a run is too short for two episodes.
   */
  private static boolean keptCrashing(App app, long beforeMillis) {
    return app.spec().hasServices()
        && app.containers().all().stream()
                .filter(each -> each.task() != null && each.stopCause() == null)
                .filter(each -> requireNonNull(each.exit()).cause() == ExitCause.EXITED)
                .filter(each -> requireNonNull(each.endedAtMillis()) < beforeMillis)
                .count()
            >= CRASHES;
  }

  private static List<String> factsIn(JsonObject body) {
    String event = body.getString("event");
    if (!body.containsKey("app")) {
      return body.getJsonArray("subjects").stream().map(node -> event + " " + node).toList();
    }
    String fact = event + " " + body.getJsonObject("app").getString("id");
    return List.of(event.equals("reverted") ? fact + " " + body.getString("message") : fact);
  }
}
