package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.agent.ContainerRuntime;
import io.weft.agent.HostedContainer;
import io.weft.agent.NodeAgent;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.protocol.Grant;
import io.weft.protocol.Loop;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.sdk.internal.MasterFactory;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The host of a NodeManager. It runs the real agent, session and masters, with simulated processes.
 */
final class NodeManagerHost extends Host implements ContainerRuntime {
  static final Resources CAPACITY = Resources.of(4 * Sizes.GIB, 4);

  final VirtualVolumes volumes = new VirtualVolumes(this);
  private final Map<ContainerId, VirtualProcess> processes = new TreeMap<>();
  private final Map<ContainerId, VirtualProxy> proxies = new TreeMap<>();
  private final Iterable<MasterFactory> masters;
  private @Nullable NodeAgent agent;
  private long epoch;
  private long pid;

  NodeManagerHost(String name, Iterable<MasterFactory> masters, World world) {
    super(name, world);
    this.masters = masters;
  }

  List<VirtualProcess> running() {
    return processes.values().stream().filter(VirtualProcess::isRunning).toList();
  }

  boolean isEmpty() {
    return processes.isEmpty() && agent().containers().isEmpty();
  }

  /**
   * Sends SIGTERM to every process within a few milliseconds, as systemd does to stop their unit.
   */
  void stopProcesses() {
    running().forEach(process -> time.after(time.random().nextInt(20), process::interrupt));
  }

  /**
   * Takes the whole host down. Unless its disks were {@code synced}, it may lose its containers'
   * records.
   */
  void powerOff(boolean synced) {
    crash();
    processes.values().forEach(process -> process.powerOff(synced));
    processes.values().removeIf(process -> !synced && time.chance(0.5));
  }

  @Override
  void shutDown(Runnable exit) {
    Loop loop = loop();
    agent().stop().onComplete(stopped -> loop.after(time.random().nextInt(50), exit));
  }

  @Override
  void boot() {
    NodeProfile profile =
        new NodeProfile(name, name, CAPACITY, "rack", List.of(), "none", "", ++pid, "");
    NodeAgent fresh =
        new NodeAgent(
            VirtualVertx.contextOn(loop(), world.script().config()),
            loop(),
            new VirtualTransport(this),
            profile,
            masters,
            this,
            time.random());
    agent = fresh;
    processes.values().removeIf(process -> !process.hasStarted());
    proxies.keySet().retainAll(processes.keySet());
    processes.forEach((id, process) -> fresh.adopt(id, new VirtualContainer(this, process, fresh)));
    volumes.boot(fresh.uplink(), processes.values());
    fresh.start().onFailure(cause -> time.violate(name + " gave up: " + cause.getMessage()));
  }

  @Override
  public HostedContainer launch(Grant grant, Grant.Command work, String ticket) {
    VirtualProcess process = new VirtualProcess(this, grant, work);
    processes.put(grant.id(), process);
    VirtualContainer container = new VirtualContainer(this, process, agent());
    container.launch();
    return container;
  }

  @Override
  public HostedContainer launchProxy(Grant grant) {
    HostedContainer container = launch(grant, VirtualProxy.WORK, "");
    VirtualProxy proxy = new VirtualProxy(requireNonNull(processes.get(grant.id())), this);
    proxies.put(grant.id(), proxy);
    world.promises().addresses().launched(proxy);
    return container;
  }

  @Override
  public Future<PostResult> post(Post post) {
    return world.receiver().post(this, post);
  }

  @Override
  public void sessionChanged() {
    proxies.keySet().forEach(this::subscribeIfProxy);
  }

  @Override
  public void deliver(NodeOrder order) {
    if (order instanceof NodeOrder.ToProxy told && proxies.containsKey(told.container())) {
      proxies.get(told.container()).receive(told.update());
    } else {
      volumes.deliver(order);
    }
  }

  /** Lets a running proxy subscribe in the node's present session. */
  void subscribeIfProxy(ContainerId id) {
    VirtualProxy proxy = proxies.get(id);
    if (proxy != null && proxy.process.isRunning()) {
      Consumer<NodeEvent> session =
          agent().uplink().isOnline() ? agent().uplink().currentSession() : event -> {};
      Loop loop = loop();
      proxy.subscribe(event -> loop.execute(() -> session.accept(event)));
    }
  }

  @Override
  public void forget(ContainerId id) {
    proxies.remove(id);
    VirtualProcess forgotten = requireNonNull(processes.remove(id));
    time.check(!forgotten.isRunning(), () -> id + " was forgotten while it ran");
    volumes.manager().release(id);
  }

  @Override
  public List<NodeEvent> nodeStatus() {
    return volumes.manager().status();
  }

  @Override
  public Future<Void> accept(Frame.Welcome welcome) {
    if (welcome.epoch() < epoch && !world.flaws().contains(Flaw.NO_FENCING)) {
      return Future.failedFuture(Refusal.unavailable("this node has seen a later epoch"));
    }
    epoch = welcome.epoch();
    Promise<Void> stored = Promise.promise();
    loop().after(time.random().nextInt(5), stored::complete);
    return stored.future();
  }

  private NodeAgent agent() {
    return requireNonNull(agent);
  }
}
