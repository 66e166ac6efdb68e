package io.weft.simulator;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.Webhook;
import io.weft.controller.EngineCall;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Incident;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives the operators and every job a webhook, and runs a service with one, which it crashes and
 * updates to versions that fail. {@link AlertPromises} checks what arrives.
 */
final class AlertWorkload {
  private static final String SERVICE = "watched";
  private static final Resources SIZE = Resources.of(64 * Sizes.MIB, 0.05);
  private static final List<AlertEvent> EVENTS =
      AlertEvent.OF_APPS.stream().filter(event -> event != AlertEvent.RESOLVED).toList();

  private final Workload users;
  private final World world;
  private final Timeline time;
  private final @Nullable String queue;
  private int versions;

  AlertWorkload(Workload users, World world) {
    this.users = users;
    this.world = world;
    this.time = world.time();
    this.queue = users.anyQueue();
    world.promises().alerts().addOperatorsWebhook();
  }

  /** Whether no alert waits in the outbox, or to be put there. */
  static boolean isDone(ClusterState state) {
    return state.alerts().outbox().isEmpty()
        && state.alerts().incidents().stream().allMatch(Incident::announced);
  }

  void start() {
    world.receiver().misbehave();
    users.submitServices(service("serve"));
    users.repeat(
        3000,
        () ->
            users.call(
                EngineCall.reading(AlertWorkload::findWorking),
                (found, epoch) -> found.ifPresent(this::act)));
  }

  AppSpec withWebhook(AppSpec spec) {
    return spec.withWebhooks(
        List.of(new Webhook("http://hook" + time.random().nextInt(6), null, EVENTS)));
  }

  /** A first version that fails would end the app. */
  private static Optional<AppId> findWorking(Reports reports) {
    return reports.state().apps().stream()
        .filter(app -> app.spec().name().equals(SERVICE) && app.revisions().accepted() != null)
        .map(App::id)
        .findFirst();
  }

  private void act(AppId app) {
    if (users.isStopped()) {
      return;
    }
    world.promises().allowStops(app);
    if (time.chance(0.3)) {
      users.update(service(Script.CRASHING_PROGRAM));
    } else {
      world.nodes().stream()
          .flatMap(node -> node.running().stream())
          .filter(process -> process.grant.app().equals(app))
          .findFirst()
          .ifPresent(process -> process.finish(1));
    }
  }

  private AppSpec service(String program) {
    Launch launch = Launch.of(program, "version" + ++versions).withServing(Serving.DEFAULT);
    ServiceSpec service = ServiceSpec.of("api", 1, SIZE, launch).withSettle(Duration.ZERO);
    return withWebhook(AppSpec.ofServices(SERVICE, List.of(service)).withQueue(queue));
  }
}
