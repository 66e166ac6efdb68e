package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.Engine;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.Grant;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A service of verticles on a {@link BareEngine}. The engine places after every event, and every
 * order is encoded, as in a ResourceManager that has time for each event by itself.
 */
public final class BareService {
  private static final Launch VERTICLE =
      Launch.ofVerticle(
          "a.B", List.of(new FileRef("b.jar", "0".repeat(64), false, null, false, false)), "{}");

  private final List<Grant> grants = new ArrayList<>();
  private final Engine engine;

  public BareService(BareEngine cluster) {
    this.engine = cluster.engine;
  }

  /** Takes a service from its submit until all of its instances are ready. */
  public void start(int instances) {
    ServiceSpec service = ServiceSpec.of("api", instances, BareEngine.SIZE, VERTICLE);
    AppSpec spec = AppSpec.ofServices("app", List.of(service)).withQueue("root.q0");
    Caller user = new Caller("user", List.of(), Caller.Role.USER);
    carryOut(engine.submit(new SubmitRequest(user, spec, MasterSpec.SERVICE, null), 0));
    Grant master = grants.remove(0);
    for (int index = 0; index < instances; index++) {
      Task task = new Task(service.name(), index, instances, 1, 1);
      Ask ask =
          new Ask("i" + index, 1, service.resources(), 0, VERTICLE, task, service.placement());
      tell(master, new NodeEvent.FromMaster(master.id(), index, new MasterCall.AddAsk(ask)));
    }
    assertThat(grants).hasSize(instances);
    grants.forEach(each -> tell(each, new NodeEvent.Started(each.id(), 1, null)));
    grants.forEach(this::serve);
  }

  /** An instance consumes one address, and sends to another. */
  private void serve(Grant instance) {
    announce(instance, Routes.Phase.STARTING, true, Map.of());
    announce(instance, Routes.Phase.STARTING, false, Map.of("work", 1));
    announce(instance, Routes.Phase.SERVING, false, Map.of(), "database");
    tell(instance, new NodeEvent.Ready(instance.id(), false));
  }

  private void announce(
      Grant from,
      Routes.Phase phase,
      boolean whole,
      Map<String, Integer> consumers,
      String... uses) {
    Routes routes = new Routes(from.id(), from.node() + ":20000", phase, whole, consumers);
    tell(from, new NodeEvent.Announced(from.id(), routes, new Interest(List.of(uses), List.of())));
  }

  private void tell(Grant about, NodeEvent event) {
    carryOut(engine.onNodeEvents(about.node(), List.of(event), 0));
  }

  private void carryOut(Decision<?> decision) {
    decision.effects().forEach(this::carryOut);
    engine.place(Integer.MAX_VALUE, 0).effects().forEach(this::carryOut);
  }

  private void carryOut(Effect effect) {
    if (effect instanceof Effect.StartContainer start) {
      grants.add(start.grant());
    } else if (effect instanceof Effect.SendOrder send) {
      Codec.encode(send.order());
    }
  }
}
