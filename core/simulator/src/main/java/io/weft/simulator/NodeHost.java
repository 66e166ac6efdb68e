package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.control.node.HostedContainer;
import io.weft.control.node.Machine;
import io.weft.control.node.NodeAgent;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.session.Frame;
import io.weft.sdk.internal.MasterFactory;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A node: the real agent, session and masters, over processes that are only simulated. */
final class NodeHost extends Host implements Machine {
  static final Resources CAPACITY = Resources.of(4 * Sizes.GIB, 4);

  private final Map<ContainerId, VirtualProcess> processes = new TreeMap<>();
  private final Iterable<MasterFactory> masters;
  private @Nullable NodeAgent agent;
  private long epoch;
  private long pid;

  NodeHost(String name, Iterable<MasterFactory> masters, World world) {
    super(name, world);
    this.masters = masters;
  }

  List<VirtualProcess> running() {
    return processes.values().stream().filter(VirtualProcess::isRunning).toList();
  }

  boolean isEmpty() {
    return processes.isEmpty() && agent().containers().isEmpty();
  }

  /** The whole machine goes down, with its processes and its record of them. */
  void reboot() {
    crash();
    processes
        .values()
        .forEach(
            process ->
                process.end(
                    Exit.of(ExitCause.NODE_LOST, Exit.CODE_KILLED, "went down with its host")));
    processes.clear();
  }

  @Override
  void boot() {
    NodeProfile profile =
        new NodeProfile(name, name, CAPACITY, "rack", List.of(), "none", "", ++pid, "");
    NodeAgent fresh =
        new NodeAgent(
            VirtualVertx.contextOn(loop(), world.script().config()),
            loop(),
            new VirtualWire(this),
            profile,
            masters,
            this,
            time.random());
    agent = fresh;
    processes.values().removeIf(process -> !process.hasStarted());
    processes.forEach((id, process) -> fresh.adopt(id, process.watchedBy(fresh, loop())));
    fresh.start().onFailure(cause -> time.violate(name + " gave up: " + cause.getMessage()));
  }

  @Override
  public HostedContainer launch(Grant grant, Grant.Command work, String ticket) {
    VirtualProcess process = new VirtualProcess(this, grant, work);
    processes.put(grant.id(), process);
    HostedContainer container = process.watchedBy(agent(), loop());
    if (process.isAtMostOne()) {
      agent().leases().nextRenewal().onSuccess(renewed -> process.start());
    } else {
      loop().after(time.random().nextInt(30), process::start);
    }
    return container;
  }

  @Override
  public void forget(ContainerId id) {
    VirtualProcess forgotten = requireNonNull(processes.remove(id));
    time.check(!forgotten.isRunning(), () -> id + " was forgotten while it ran");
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
