package io.weft.it.support;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.engine.Engine;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import io.weft.scheduler.capacity.CapacityPlugin;
import io.weft.scheduler.fair.FairPlugin;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** An engine with no network, and the calls that users, masters and nodes would make on it. */
public final class BareEngine {
  public static final Resources SIZE = Resources.of(Sizes.GIB, 1);
  public static final Exit SUCCESS = Exit.of(ExitCause.EXITED, 0, "");

  private static final Caller USER = new Caller("user", List.of(), Caller.Role.USER);
  private static final int SLOTS = 128;
  private static final int NODES_PER_RACK = 40;
  private static final long TICK_MILLIS = 200;

  public final Engine engine;
  private final List<String> nodes;
  private final Consumer<List<Entry>> journal;
  private final int queues;
  private long nowMillis;
  private int apps;

  /** The queues are siblings, and take the apps in turn. */
  public BareEngine(
      ClusterState state,
      String scheduler,
      int nodeCount,
      int queues,
      EngineLimits limits,
      Consumer<List<Entry>> journal) {
    String file =
        IntStream.range(0, queues)
            .mapToObj(queue -> "  q%d: {weight: %d}\n".formatted(queue, 1 + queue % 3))
            .collect(joining("", "scheduler: " + scheduler + "\nqueues:\n", ""));
    this.engine =
        new Engine(
            state,
            1,
            new SchedulerPlugins(
                List.of(new FairPlugin(), new CapacityPlugin()),
                new QueueText("queues.yaml", file, null, null).parse()),
            limits);
    this.nodes = new ArrayList<>();
    this.journal = journal;
    this.queues = queues;
    IntStream.range(0, nodeCount).forEach(number -> addNode());
  }

  public void addNode() {
    NodeProfile node =
        new NodeProfile(
            "node" + nodes.size(),
            "",
            SIZE.times(SLOTS),
            "rack" + nodes.size() / NODES_PER_RACK,
            List.of(),
            "",
            "",
            0,
            "");
    nodes.add(node.id());
    done(engine.join(node, List.of(), nowMillis));
  }

  /** Submits an app whose master is outside the cluster, and asks for so many tasks. */
  public AppId submit(int tasks) {
    TaskSpec task = TaskSpec.of("task", tasks, SIZE, Launch.of("true"));
    AppSpec spec = AppSpec.ofTasks("app", List.of(task)).withQueue("root.q" + apps++ % queues);
    AppId app =
        done(engine.submit(new SubmitRequest(USER, spec, MasterSpec.EXTERNAL, null), nowMillis))
            .reply()
            .id();
    call(app, new MasterCall.AddAsk(Ask.of(task.name(), tasks, SIZE, task.launch())));
    return app;
  }

  public void call(AppId app, MasterCall call) {
    assertThat(done(engine.callAsMaster(app, 0, 1, call, nowMillis)).reply().problem()).isNull();
  }

  /** Grants exactly so many containers, and has their nodes start them. */
  public List<Grant> start(int count) {
    List<Grant> grants = new ArrayList<>();
    for (Effect effect : done(engine.place(count, nowMillis)).effects()) {
      if (effect instanceof Effect.StartContainer start) {
        Grant grant = start.grant();
        grants.add(grant);
        tell(grant, new NodeEvent.Started(grant.id(), grant.id().number(), null));
      }
    }
    assertThat(grants.size()).isEqualTo(count);
    return grants;
  }

  public void end(Grant grant, Exit exit) {
    tell(grant, new NodeEvent.Ended(grant.id(), exit));
  }

  /** Takes in a bundle with a container's logs. */
  public void collect(Grant grant) {
    AppLogs.Bundle bundle =
        new AppLogs.Bundle(
            grant.id().toString(), Sizes.KIB, grant.node(), grant.id(), grant.id(), nowMillis);
    done(engine.withLogs(logs -> logs.collected(grant.app(), bundle)));
  }

  /** Lets a second pass, with its ticks and a heartbeat from each node. */
  public void passSecond() {
    nodes.forEach(engine::tryHeartbeat);
    for (long left = 1000; left > 0; left -= TICK_MILLIS) {
      nowMillis += TICK_MILLIS;
      done(engine.tick(TICK_MILLIS, nowMillis));
    }
    engine.withLogs(logs -> logs.dueMerges(nowMillis));
  }

  private void tell(Grant grant, NodeEvent event) {
    done(engine.onNodeEvents(grant.node(), List.of(event), nowMillis));
  }

  private <R> Decision<R> done(Decision<R> decision) {
    journal.accept(decision.entries());
    return decision;
  }
}
