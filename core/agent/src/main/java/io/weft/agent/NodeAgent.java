package io.weft.agent;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Grant;
import io.weft.protocol.Loop;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.protocol.transport.Transport;
import io.weft.sdk.internal.MasterFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Keeps the containers of one node, and carries out the orders that start, stop and forget them.
 * Use it on its loop.
 */
public final class NodeAgent {
  private final Map<ContainerId, HostedContainer> containers = new TreeMap<>();
  private final Map<Integer, Launch> keptLaunches = new HashMap<>();
  private final Map<String, MasterFactory> masters = new HashMap<>();
  private final Context context;
  private final Loop loop;
  private final ClusterKey key;
  private final NodeProfile profile;
  private final ContainerRuntime runtime;
  private final Leases leases;
  private final ControllerSession session;

  /**
   * {@code loop} must run on {@code context}. The built-in masters are deployed in the same Vert.x.
   */
  public NodeAgent(
      Context context,
      Loop loop,
      Transport transport,
      NodeProfile profile,
      Iterable<MasterFactory> builtIn,
      ContainerRuntime runtime,
      Random random) {
    this.context = context;
    this.loop = loop;
    this.key = transport.key();
    this.profile = profile;
    this.runtime = runtime;
    this.leases = new Leases(loop);
    this.session = new ControllerSession(loop, transport, profile, new SessionListener(), random);
    builtIn.forEach(factory -> masters.put(factory.name(), factory));
  }

  /** Completes at the first join, or fails if the settings make a join impossible. */
  public Future<Void> start() {
    return session.start();
  }

  /**
   * Deregisters the node, so that the ResourceManager waits longer for its return. Containers keep
   * running.
   */
  public Future<Void> stop() {
    return session.stop();
  }

  /** Adds a container that an earlier NodeManager launched. Call this before {@link #start()}. */
  public void adopt(ContainerId id, HostedContainer container) {
    containers.put(id, container);
  }

  public Map<ContainerId, HostedContainer> containers() {
    return Collections.unmodifiableMap(containers);
  }

  public Uplink uplink() {
    return session;
  }

  /**
   * Sends a request to the active ResourceManager. The request is outside the session, so it may be
   * lost or repeated.
   */
  public Future<Frame> request(Frame frame) {
    return session.request(frame);
  }

  public Leases leases() {
    return leases;
  }

  private void start(ContainerId id, SignedGrant signed) {
    Grant grant = signed.verify(key, id, profile.id()).orElse(null);
    if (grant == null) {
      refuse(id, "its grant is not signed for this node");
    } else if (isUsersCode(grant.work()) && !profile.abilities().takesWorkOf(grant.user())) {
      refuse(
          id,
          "node %s has no sandbox, and takes only the work of %s"
              .formatted(profile.id(), profile.abilities().onlyUser()));
    } else if (grant.work() instanceof Grant.Command command) {
      startProcess(id, () -> runtime.launch(grant, command, signed.ticket()));
    } else if (grant.work() instanceof Grant.KeptCommand kept) {
      Grant.Command command = kept.with(requireNonNull(keptLaunches.get(kept.slot())));
      startProcess(id, () -> runtime.launch(grant.withWork(command), command, signed.ticket()));
    } else if (grant.work() instanceof Grant.Proxy) {
      startProcess(id, () -> runtime.launchProxy(grant));
    } else if (grant.work() instanceof Grant.BuiltInMaster master) {
      startMaster(id, master.name());
    }
  }

  private static boolean isUsersCode(Grant.Work work) {
    return work instanceof Grant.Command || work instanceof Grant.KeptCommand;
  }

  /** An error here must not lose the later orders of the same batch. */
  private void startProcess(ContainerId id, Supplier<HostedContainer> launch) {
    try {
      containers.put(id, launch.get());
    } catch (RuntimeException e) {
      refuse(id, IoErrors.describe(e));
    }
  }

  private void startMaster(ContainerId id, String name) {
    MasterFactory factory = masters.get(name);
    if (factory == null) {
      refuse(id, "node " + profile.id() + " has no master named '" + name + "'");
      return;
    }
    MasterContainer master = new MasterContainer(context, loop, id, factory, session);
    containers.put(id, master);
    master.start(profile.pid());
  }

  /** The result goes to whichever ResourceManager is active by then, which spares a repeat. */
  private void post(Post post) {
    runtime
        .post(post)
        .onSuccess(
            result ->
                loop.execute(() -> session.send(new NodeEvent.AlertPosted(post.id(), result))));
  }

  private void refuse(ContainerId id, String reason) {
    session.send(
        new NodeEvent.Ended(id, ReportedStatus.failureToStart(Exit.CODE_CANNOT_RUN, reason)));
  }

  private void forget(ContainerId id) {
    HostedContainer forgotten = containers.remove(id);
    if (forgotten != null && !(forgotten instanceof MasterContainer)) {
      runtime.forget(id);
    }
  }

  private final class SessionListener implements ControllerSession.Listener {
    @Override
    public List<NodeEvent> status() {
      return Stream.concat(
              runtime.nodeStatus().stream(),
              containers.values().stream().flatMap(container -> container.history().stream()))
          .toList();
    }

    @Override
    public Future<Void> accept(Frame.Welcome welcome) {
      leases.setNodeTimeout(welcome.nodeTimeoutMillis());
      return runtime.accept(welcome);
    }

    @Override
    public void onJoined() {
      leases.onJoined();
      containers.values().forEach(HostedContainer::reconnected);
      runtime.sessionChanged();
    }

    @Override
    public void onLeft() {
      runtime.sessionChanged();
    }

    @Override
    public void onAcknowledged(Duration roundTrip) {
      leases.onAcknowledged(roundTrip);
    }

    @Override
    public void onOrder(NodeOrder order) {
      if (order instanceof NodeOrder.Start start) {
        if (!containers.containsKey(start.container())) {
          start(start.container(), start.grant());
        }
      } else if (order instanceof NodeOrder.KeepLaunch keep) {
        keptLaunches.put(keep.slot(), keep.launch());
      } else if (order instanceof NodeOrder.Stop stop) {
        Optional.ofNullable(containers.get(stop.container()))
            .ifPresent(container -> container.stop(stop.grace()));
      } else if (order instanceof NodeOrder.Extend extend) {
        Optional.ofNullable(containers.get(extend.container()))
            .ifPresent(container -> container.extend(extend.timeout()));
      } else if (order instanceof NodeOrder.ToMaster message
          && containers.get(message.container()) instanceof MasterContainer master) {
        master.deliver(message.event());
      } else if (order instanceof NodeOrder.PostAlert alert) {
        post(alert.post());
      } else if (order instanceof NodeOrder.Forget forget) {
        forget(forget.container());
      } else {
        runtime.deliver(order);
      }
    }
  }
}
