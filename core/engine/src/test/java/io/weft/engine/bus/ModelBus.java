package io.weft.engine.bus;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.Engine;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Codec;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * An engine with one service of verticles, whose instances run and have yet to connect. Unlike
 * {@link EngineHarness}, it does not compare snapshots after each step, so the service may be
 * large.
 */
final class ModelBus {
  private static final Launch VERTICLE =
      Launch.ofVerticle(
          "a.B", List.of(new FileRef("b.jar", "0".repeat(64), false, null, false, false)), "{}");

  private final Map<ContainerId, ModelInstance> instances = new TreeMap<>();
  private final List<String> nodes;
  private final AppId app;
  private ClusterState state = new ClusterState();
  private Engine engine;
  private long epoch;
  private long nowMillis;

  /** The updates that have been sent, each counted once for each recipient. */
  long updates;

  long updateBytes;

  ModelBus(int size) {
    nodes = IntStream.rangeClosed(0, size / 4).mapToObj(number -> "n" + number).toList();
    takeOver();
    ServiceSpec service = ServiceSpec.of("api", size, EngineHarness.gib(1), VERTICLE);
    AppSpec spec = AppSpec.ofServices("app", List.of(service));
    app =
        engine
            .submit(new SubmitRequest(EngineHarness.OWNER, spec, MasterSpec.SERVICE, null), 0)
            .reply()
            .id();
    engine.place(1, 0);
    Container master = state.app(app).containers().master().orElseThrow();
    Ask ask =
        Ask.of("all", size, service.resources(), VERTICLE)
            .withFirstTask(new Task("api", 0, size, 1, 1));
    tell(master.node(), new NodeEvent.FromMaster(master.id(), 1, new MasterCall.AddAsk(ask)));
    engine.place(size, 0);
    for (Container each : state.app(app).containers().liveTasks()) {
      instances.put(each.id(), new ModelInstance(each.id(), each.node()));
      tell(each.node(), new NodeEvent.Started(each.id(), 1, null));
    }
    assertThat(instances).hasSize(size);
  }

  List<ModelInstance> live() {
    return List.copyOf(instances.values());
  }

  /** Begins the next epoch. The nodes join at once, and each instance connects by itself. */
  void takeOver() {
    instances.values().forEach(ModelInstance::disconnect);
    state = ClusterState.restore(state.snapshot());
    engine =
        new Engine(
            state, ++epoch, new SchedulerPlugins(EngineHarness.BY_PRIORITY), EngineLimits.DEFAULT);
    for (String id : nodes) {
      List<NodeEvent> held =
          state.findNode(id).stream()
              .flatMap(node -> node.containers().stream())
              .<NodeEvent>map(NodeEvent.Preparing::new)
              .toList();
      engine.join(EngineHarness.node(id, 8), held, 0);
    }
  }

  void elapse(long millis) {
    for (long left = millis; left > 0; left -= 500) {
      nodes.forEach(engine::tryHeartbeat);
      nowMillis += 500;
      deliver(engine.tick(500, nowMillis));
    }
  }

  void end(ModelInstance instance) {
    instances.remove(instance.id);
    tell(instance.node, new NodeEvent.Ended(instance.id, Exit.of(ExitCause.EXITED, 0, "")));
  }

  /** Passes an instance's oldest announcement to the engine. */
  void forward(ModelInstance instance) {
    tell(instance.node, instance.outbox.remove());
  }

  /** Passes all that an instance has announced to the engine. */
  void forwardAll(ModelInstance instance) {
    while (!instance.outbox.isEmpty()) {
      forward(instance);
    }
  }

  /** Lets everything arrive that is on its way. */
  void flush() {
    instances.values().forEach(this::forwardAll);
    for (ModelInstance instance : instances.values()) {
      while (!instance.inbox.isEmpty()) {
        instance.receive();
      }
    }
  }

  /** What the app's account holds beyond its spec. */
  long chargedBytes() {
    return state.app(app).memory().overrunBytes();
  }

  private void tell(String node, NodeEvent event) {
    deliver(engine.onNodeEvents(node, List.of(event), 0));
  }

  private void deliver(Decision<?> decision) {
    for (Effect effect : decision.effects()) {
      if (effect instanceof Effect.SendOrder send
          && send.order() instanceof NodeOrder.ToBus order) {
        updates += order.containers().size();
        updateBytes += (long) order.containers().size() * Codec.encode(order.news()).length;
        for (ContainerId id : order.containers()) {
          ModelInstance recipient = instances.get(id);
          assertThat(send.node()).isEqualTo(recipient.node);
          if (recipient.online) {
            recipient.inbox.add(order.news());
          }
        }
      }
    }
  }
}
