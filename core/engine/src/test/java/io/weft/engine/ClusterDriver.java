package io.weft.engine;

import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static java.util.stream.Collectors.joining;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Preemption;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.scheduler.capacity.CapacityPlugin;
import io.weft.scheduler.fair.FairPlugin;
import io.weft.scheduler.fifo.FifoPlugin;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Drives an {@link EngineHarness} under a queue file. It plays the nodes, which send heartbeats and
 * stop containers when told to.
 */
public final class ClusterDriver {
  public static final Caller ADMIN = new Caller("admin", List.of(), Caller.Role.ADMIN);
  public static final List<SchedulerPlugin> PLUGINS =
      List.of(new FifoPlugin(), new FairPlugin(), new CapacityPlugin());
  private static final long TICK_MILLIS = 100;

  public final EngineHarness cluster;

  /** Every notice that a master has had. */
  public final List<Preemption> notices = new ArrayList<>();

  private final List<NodeProfile> nodes = new ArrayList<>();
  private final NavigableMap<ContainerId, Long> killedAtMillis = new TreeMap<>();
  private int asks;

  public ClusterDriver(String queueFile) {
    cluster =
        new EngineHarness(new SchedulerPlugins(PLUGINS, parse(queueFile)), EngineLimits.DEFAULT);
  }

  public static QueueConfig parse(String queueFile) {
    return new QueueText("queues", queueFile, null, null).parse();
  }

  /** Adds nodes, which are named from n1 on and have cpus to spare. */
  public ClusterDriver nodes(int count, long gibibytes) {
    IntStream.range(0, count).forEach(n -> node(gibibytes, "rack"));
    return this;
  }

  public ClusterDriver node(long gibibytes, String rack, String... labels) {
    NodeProfile node =
        new NodeProfile(
            "n" + (nodes.size() + 1),
            "store",
            Resources.of(gibibytes * Sizes.GIB, 64),
            rack,
            List.of(labels),
            "none",
            "",
            1,
            "");
    nodes.add(node);
    cluster.join(node);
    return this;
  }

  public AppId submit(String user, String queue, int priority, MasterSpec master) {
    AppSpec spec =
        AppSpec.ofTasks("job", EngineHarness.spec("job", 0).tasks())
            .withQueue(queue)
            .withPriority(priority);
    return cluster.submit(
        new SubmitRequest(
            new Caller(user, List.of("staff"), Caller.Role.USER), spec, master, null));
  }

  public AppId submit(String queue) {
    return submit("ann", queue, 0, MasterSpec.BATCH);
  }

  public AppId run(String queue, int count, long gibibytes) {
    return ask(submit(queue), count, gibibytes, Placement.ANYWHERE);
  }

  public AppId ask(AppId app, int count, long gibibytes, Placement placement) {
    Ask ask =
        new Ask(
            "ask" + ++asks,
            count,
            gib(gibibytes),
            0,
            Launch.of("true"),
            new Task("t", 0, count, 1),
            placement);
    cluster.call(cluster.master(app), new MasterCall.AddAsk(ask));
    return app;
  }

  public void elapse(long millis) {
    for (long passed = 0; passed < millis; passed += TICK_MILLIS) {
      obey();
      cluster.tick(TICK_MILLIS);
      nodes.forEach(node -> cluster.send(node.id()));
      obey();
    }
  }

  /** A new epoch, which the nodes join with all that they run. */
  public void takeOver() {
    cluster.restart();
    for (NodeProfile node : nodes) {
      cluster.join(
          node,
          cluster.state().node(node.id()).containers().stream()
              .map(id -> new NodeEvent.Started(id, 1, null))
              .toArray(NodeEvent[]::new));
    }
  }

  public void finishOldest(AppId app) {
    cluster.exit(cluster.liveTasks(app).get(0).id(), 0);
  }

  public int held(AppId app) {
    return cluster.liveTasks(app).size();
  }

  public List<String> nodesOf(AppId app) {
    return cluster.liveTasks(app).stream().map(Container::node).toList();
  }

  public List<Container> preempted(AppId app) {
    return cluster.state().app(app).containers().all().stream()
        .filter(each -> each.exit() != null && each.exit().cause() == ExitCause.PREEMPTED)
        .toList();
  }

  /** A line for each reason, with its code in front. */
  public String why(AppId app) {
    return cluster.why(app).stream()
        .map(reason -> reason.code() + ": " + reason.message())
        .collect(joining("\n"));
  }

  /** A container uses all of the grace that it is given. */
  private void obey() {
    for (Effect effect : cluster.takeEffects()) {
      NodeOrder order = effect instanceof Effect.SendOrder sent ? sent.order() : null;
      if (order instanceof NodeOrder.Stop stop) {
        killedAtMillis.merge(
            stop.container(),
            cluster.nowMillis() + (stop.grace() == null ? 0 : stop.grace().toMillis()),
            Math::min);
      } else if (order instanceof NodeOrder.ToMaster told
          && told.event() instanceof MasterEvent.Preempting preempting) {
        notices.add(preempting.notice());
      }
    }
    killedAtMillis.forEach(
        (id, atMillis) -> {
          if (atMillis <= cluster.nowMillis() && cluster.state().findLive(id).isPresent()) {
            cluster.send(
                cluster.nodeOf(id),
                new NodeEvent.Ended(id, Exit.of(ExitCause.KILLED, 137, "was killed")));
          }
        });
  }
}
