package io.weft.nm.instance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import io.weft.agent.Leases;
import io.weft.agent.Uplink;
import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Serving;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.CertificateAuthority;
import io.weft.container.link.Boot;
import io.weft.container.link.ToContainer;
import io.weft.container.link.UnsentBytes;
import io.weft.nm.launch.InstanceSetup;
import io.weft.nm.launch.LaunchInfo;
import io.weft.nm.launch.ProxyLaunch;
import io.weft.nm.store.InstanceRecord;
import io.weft.protocol.Blob;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Grant;
import io.weft.protocol.session.NodeOrder;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Sets up and keeps track of the containers on this node that serve. Use it on the node's context.
 */
public final class Instances {
  private final Map<ContainerId, Instance> running = new TreeMap<>();
  private final UnsentBytes unsent = new UnsentBytes(Runtime.getRuntime().maxMemory() / 4);
  private final Leases leases;
  private final ControlBus bus;
  private final WorkerExecutor workers;
  private final Network network;
  private final Uplink uplink;
  private final Ports ports;
  private final Prober prober;

  public Instances(
      ControlBus bus,
      WorkerExecutor workers,
      Network network,
      PortRange range,
      Uplink uplink,
      Leases leases) {
    this.leases = leases;
    this.bus = bus;
    this.workers = workers;
    this.network = network;
    this.uplink = uplink;
    this.ports = new Ports(range);
    this.prober = new Prober(bus.vertx(), workers);
  }

  /** The same for all nodes that share this host's ports. */
  public static String network() {
    return NetworkId.CURRENT;
  }

  /** Call this as soon as the order to start a container has come. */
  public Leases.Lease openLease() {
    return leases.open();
  }

  /**
   * Allocates a container's ports and keys. The container has to be launched as soon as the result
   * completes.
   */
  public Future<InstanceSetup> setUp(
      ContainerId id, Grant.Command work, Serving rules, Leases.Lease lease) {
    return workers
        .executeBlocking(() -> allocate(id, work, rules, lease), false)
        .compose(
            setup ->
                rules.atMostOne()
                    ? leases.nextRenewal().map(setup)
                    : Future.succeededFuture(setup));
  }

  /** Begins to watch a container that was launched or adopted. */
  public Instance watch(LaunchInfo info, InstanceRecord record, Instance.Listener listener) {
    ContainerId id = info.id();
    Stream.concat(record.endpoint().ports().values().stream(), Stream.of(record.busPort()))
        .forEach(port -> ports.hold(id, port));
    record.rules().fixedPorts().values().forEach(ports::neverPick);
    // A watchdog takes SIGTERM as a renewal.
    Optional.ofNullable(info.watchdog()).ifPresent(watchdog -> leases.keep(id, watchdog::destroy));
    Instance instance =
        new Instance(
            bus.vertx(),
            record,
            listener,
            prober.probeOf(record, info.stateDir(), network.localAddress()),
            statusHandler ->
                new LinkServer(
                    bus.vertx(), id, ProxyLaunch.isProxy(record), uplink, unsent, statusHandler));
    running.put(id, instance);
    instance.begin(info, workers);
    return instance;
  }

  public Optional<Instance> find(ContainerId id) {
    return Optional.ofNullable(running.get(id));
  }

  public void ended(ContainerId id) {
    Optional.ofNullable(running.remove(id)).ifPresent(Instance::close);
    leases.drop(id);
    ports.release(id);
  }

  public void sessionChanged() {
    running.values().forEach(instance -> instance.link().ifPresent(LinkServer::sessionChanged));
  }

  public void deliver(NodeOrder.ToBus order) {
    ToContainer update = new ToContainer.UpdateRoutes(order.news());
    order.containers().forEach(id -> find(id).ifPresent(instance -> send(instance, update)));
  }

  public void deliver(NodeOrder.DataAnswered order) {
    find(order.container())
        .ifPresent(instance -> send(instance, new ToContainer.Answer(order.answer())));
  }

  public void deliver(NodeOrder.ToMaster order) {
    find(order.container())
        .ifPresent(instance -> send(instance, new ToContainer.ToMaster(order.event())));
  }

  public void deliver(NodeOrder.ToProxy order) {
    find(order.container())
        .ifPresent(instance -> send(instance, new ToContainer.UpdateProxy(order.update())));
  }

  private static void send(Instance instance, ToContainer message) {
    instance.link().ifPresent(link -> link.send(message));
  }

  private InstanceSetup allocate(
      ContainerId id, Grant.Command work, Serving rules, Leases.Lease lease) {
    Map<String, Integer> named = new TreeMap<>();
    rules.fixedPorts().forEach((name, port) -> named.put(name, ports.takeFixed(id, port)));
    rules.ports().forEach(name -> named.computeIfAbsent(name, free -> ports.take(id)));
    boolean verticle = work.launch().verticle() != null;
    InstanceRecord record =
        new InstanceRecord(
            CommandProbe.withoutArguments(rules),
            new Endpoint(network.advertisedHost(), named),
            verticle || ProxyLaunch.isProxy(work) ? work.bus() : null,
            verticle ? ports.take(id) : 0);
    Boot.Tls tls = null;
    Blob key = null;
    if (verticle && bus.tls().isOn()) {
      CertificateAuthority.Identity issued =
          CertificateAuthority.ofBus(bus.key(), work.bus()).issueNameless();
      tls = new Boot.Tls(issued.key(), issued.certificate(), issued.authority());
    } else if (verticle) {
      key = new Blob(bus.key().sign(ClusterKey.Purpose.APP_BUS, work.bus().getBytes(UTF_8)));
    }
    return new InstanceSetup(record, network.host(), tls, key, rules.atMostOne() ? lease : null);
  }
}
