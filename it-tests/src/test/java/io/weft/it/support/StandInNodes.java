package io.weft.it.support;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.agent.ContainerRuntime;
import io.weft.agent.HostedContainer;
import io.weft.agent.NodeAgent;
import io.weft.agent.ReportedStatus;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.bus.NodeBus;
import io.weft.nm.NodeManagerSettings;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.sdk.internal.MasterFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.ServiceLoader;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/**
 * Nodes with the real sessions and masters on the real bus, whose tasks are only records: {@code
 * true} ends at once, and all else never. Two cores could not run 100,000 processes, and a
 * ResourceManager cannot tell.
 */
public final class StandInNodes implements AutoCloseable {
  private static final int NODES_PER_RACK = 40;

  private static final List<MasterFactory> MASTERS =
      ServiceLoader.load(MasterFactory.class).stream().map(ServiceLoader.Provider::get).toList();

  private final LongAdder launches = new LongAdder();
  private final LongAdder joins = new LongAdder();
  private final ControlBus bus;

  /** Each offers so many of the resource {@code slot}. */
  public StandInNodes(NodeManagerSettings like, int count, int slots) {
    this(like, count, Resources.of(slots * Sizes.GIB, slots).with("slot", slots));
  }

  public StandInNodes(NodeManagerSettings like, int count, Resources capacity) {
    bus = open(like);
    Future.all(
            IntStream.range(0, count)
                .mapToObj(number -> bus.vertx().deployVerticle(new Node(profile(number, capacity))))
                .toList())
        .await();
  }

  private static ControlBus open(NodeManagerSettings like) {
    try {
      return NodeBus.start(
              new NodeBus.Settings(
                  like.cluster(),
                  like.id(),
                  like.network(),
                  like.key().get(),
                  like.resourceManagers()))
          .awaitManager(Eventually.PATIENCE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static NodeProfile profile(int number, Resources capacity) {
    return new NodeProfile(
        "stand-in" + number,
        "store",
        capacity,
        "rack" + number / NODES_PER_RACK,
        List.of(),
        "none",
        "",
        1,
        "");
  }

  /** How many tasks have been started on all of them. */
  public long launches() {
    return launches.sum();
  }

  /** How many sessions they have all been welcomed to. */
  public long joins() {
    return joins.sum();
  }

  @Override
  public void close() {
    bus.vertx().close().await();
  }

  private final class Node extends VerticleBase implements ContainerRuntime {
    private final NodeProfile profile;
    private NodeAgent agent;

    Node(NodeProfile profile) {
      this.profile = profile;
    }

    @Override
    public Future<?> start() {
      agent =
          new NodeAgent(
              context, new ContextLoop(context), bus, profile, MASTERS, this, new Random());
      return agent.start();
    }

    @Override
    public HostedContainer launch(Grant grant, Grant.Command work, String ticket) {
      ReportedStatus status = new ReportedStatus(grant.id(), agent.uplink()::send);
      status.started(grant.id().number(), null);
      launches.increment();
      if (work.launch().command().equals(List.of("true"))) {
        context.runOnContext(soon -> status.ended(Exit.of(ExitCause.EXITED, 0, "")));
      }
      return new HostedContainer() {
        @Override
        public List<NodeEvent> history() {
          return status.history();
        }

        @Override
        public void stop(Duration grace) {
          status.ended(Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, "was killed"));
        }
      };
    }

    @Override
    public HostedContainer launchProxy(Grant grant) {
      throw new AssertionError("no benchmark exposes a service to stand-ins");
    }

    @Override
    public Future<PostResult> post(Post post) {
      return Future.succeededFuture(PostResult.permanent("a stand-in node has no network"));
    }

    @Override
    public void forget(ContainerId id) {}

    @Override
    public Future<Void> accept(Frame.Welcome welcome) {
      joins.increment();
      return Future.succeededFuture();
    }
  }
}
