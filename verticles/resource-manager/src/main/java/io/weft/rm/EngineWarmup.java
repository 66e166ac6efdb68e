package io.weft.rm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.TaskSpec;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.engine.Engine;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;

/**
 * Warms up the engine's code, by running one job through an engine that is then thrown away. A
 * standby has never decided anything, and would otherwise load all those classes in the middle of a
 * takeover. This class is its own scheduling policy, so that no plugin is called.
 */
final class EngineWarmup implements SchedulingPolicy {
  private static final NodeProfile NODE =
      new NodeProfile("node", "store", TaskSpec.DEFAULT_SIZE, "rack", List.of(), "", "", 1, "");

  private EngineWarmup() {}

  /** This blocks. */
  static void run(ClusterKey key) {
    AppSpec spec =
        SpecFormat.readUploaded(
            Documents.parse("a dry run", "tasks: {a: {command: [a]}}".getBytes(UTF_8)));
    ContainerId master = new ContainerId(1, 1);
    Frame.NodeStatus status =
        throughCodec(
            new Frame.NodeStatus(
                List.of(
                    new NodeEvent.Started(master, 1, null),
                    new NodeEvent.FromMaster(master, 0, new MasterCall.Register(true)),
                    new NodeEvent.FromMaster(
                        master,
                        1,
                        new MasterCall.AddAsk(
                            Ask.of(
                                "a", 1, TaskSpec.DEFAULT_SIZE, spec.tasks().get(0).launch()))))));
    Engine engine =
        new Engine(
            new ClusterState(), 1, new SchedulerPlugins(new EngineWarmup()), EngineLimits.DEFAULT);
    List<Decision<?>> decisions =
        List.of(
            engine.join(throughCodec(new Frame.Join("", NODE)).node(), List.of(), 0),
            engine.submit(
                new SubmitRequest(
                    new Caller("user", List.of(), Caller.Role.USER), spec, MasterSpec.BATCH, "key"),
                0),
            engine.place(1, 0),
            engine.onNodeEvents(NODE.id(), status.containers(), 0),
            engine.place(1, 0),
            engine.tick(1, 1));
    for (Decision<?> decision : decisions) {
      Codec.encode(decision.reply());
      decision.entries().forEach(entry -> Codec.decode(Codec.encode(entry), Entry.class));
      for (Effect effect : decision.effects()) {
        if (effect instanceof Effect.StartContainer start) {
          Codec.encode(new NodeOrder.Start(master, SignedGrant.sign(start.grant(), key)));
        } else if (effect instanceof Effect.SendOrder send) {
          Codec.encode(new Frame.Orders(1, "", 0, List.of(send.order())));
        }
      }
    }
  }

  @Override
  public String place(Submission submission) {
    return "root.default";
  }

  @Override
  public Rank rank(AppInfo app) {
    return Rank.of();
  }

  @SuppressWarnings("unchecked") // A frame is decoded as the type that it was encoded from.
  private static <T extends Frame> T throughCodec(T frame) {
    return (T) Codec.decode(Codec.encode(frame), Frame.class);
  }
}
