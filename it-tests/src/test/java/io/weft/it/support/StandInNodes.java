package io.weft.it.support;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.cluster.Buses;
import io.weft.cluster.ContextLoop;
import io.weft.cluster.ControlBus;
import io.weft.control.node.HostedContainer;
import io.weft.control.node.Machine;
import io.weft.control.node.NodeAgent;
import io.weft.control.node.Progress;
import io.weft.nm.NodeSettings;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.sdk.MasterFactory;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.ServiceLoader;
import java.util.stream.IntStream;

/**
 * Nodes with the real sessions and masters on the real bus, whose tasks are only records: {@code
 * true} ends at once, and all else never. Two cores could not run 100,000 processes, and a
 * ResourceManager cannot tell.
 */
public final class StandInNodes implements AutoCloseable {
  private static final int NODES_PER_RACK = 40;

  private final ControlBus bus;

  /** Each offers so many of the resource {@code slot}. */
  public StandInNodes(NodeSettings like, int count, int slots) {
    bus =
        Buses.forNodeManager(
            like.cluster(),
            like.network(),
            like.key().get(),
            like.resourceManagers(),
            Eventually.PATIENCE);
    Resources capacity = Resources.of(slots * Sizes.GIB, slots).with("slot", slots);
    Future.all(
            IntStream.range(0, count)
                .mapToObj(
                    number ->
                        bus.vertx()
                            .deployVerticle(
                                new Node(
                                    new NodeProfile(
                                        "stand-in" + number,
                                        "store",
                                        capacity,
                                        "rack" + number / NODES_PER_RACK,
                                        List.of(),
                                        "none",
                                        "",
                                        1,
                                        ""))))
                .toList())
        .await();
  }

  @Override
  public void close() {
    bus.vertx().close().await();
  }

  private final class Node extends VerticleBase implements Machine {
    private final NodeProfile profile;
    private NodeAgent agent;

    Node(NodeProfile profile) {
      this.profile = profile;
    }

    @Override
    public Future<?> start() {
      agent =
          new NodeAgent(
              context,
              new ContextLoop(context),
              bus,
              profile,
              ServiceLoader.load(MasterFactory.class),
              this,
              new Random());
      return agent.start();
    }

    @Override
    public HostedContainer launch(Grant grant, Grant.Command work, String ticket) {
      Progress progress = new Progress(grant.id(), agent.uplink()::send);
      progress.started(grant.id().number(), null);
      if (work.launch().command().equals(List.of("true"))) {
        context.runOnContext(soon -> progress.ended(Exit.of(ExitCause.EXITED, 0, "")));
      }
      return new HostedContainer() {
        @Override
        public List<NodeEvent> history() {
          return progress.history();
        }

        @Override
        public void stop(Duration grace) {
          progress.ended(Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, "was killed"));
        }
      };
    }

    @Override
    public void forget(ContainerId id) {}

    @Override
    public Future<Void> accept(Frame.Welcome welcome) {
      return Future.succeededFuture();
    }
  }
}
