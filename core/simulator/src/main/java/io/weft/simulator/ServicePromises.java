package io.weft.simulator;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.state.App;
import io.weft.engine.state.AppContainers;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.InstanceGroup;
import io.weft.engine.state.InstanceSlot;
import io.weft.engine.state.Node;
import io.weft.journal.LeaderLease;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/**
 * Checks that services stay up: no job gets the room that an instance has left, and no planned stop
 * leaves fewer instances ready than necessary. This class wraps one leader's lease, and applies
 * every appended entry to its own copy of the state. So it sees exactly what the engine saw when it
 * decided.
 */
final class ServicePromises implements LeaderLease {
  private final LeaderLease lease;
  private final ClusterState replica;
  private final Timeline time;
  private final BiConsumer<Entry, ClusterState> observer;

  /**
   * Instances that have ended and have no successor yet. They carry over to the next leader's
   * lease.
   */
  private final Map<ContainerId, Container> vacated;

  private ServicePromises(
      LeaderLease lease,
      Timeline time,
      Map<ContainerId, Container> vacated,
      BiConsumer<Entry, ClusterState> observer) {
    this.observer = observer;
    this.lease = lease;
    this.replica = ClusterState.restore(lease.state().snapshot());
    this.time = time;
    this.vacated = vacated;
    vacated.values().removeIf(ended -> !isVacant(ended));
  }

  /** Wraps each lease of a run in turn. */
  static final class Watch {
    private final Timeline time;
    private final BiConsumer<Entry, ClusterState> observer;
    private Map<ContainerId, Container> vacated = new TreeMap<>();

    /** The observer sees each entry that any leader appends, with the state before it. */
    Watch(Timeline time, BiConsumer<Entry, ClusterState> observer) {
      this.observer = observer;
      this.time = time;
    }

    LeaderLease wrap(LeaderLease lease) {
      vacated = new TreeMap<>(vacated);
      return new ServicePromises(lease, time, vacated, observer);
    }
  }

  @Override
  public long epoch() {
    return lease.epoch();
  }

  @Override
  public ClusterState state() {
    return lease.state();
  }

  @Override
  public CompletableFuture<?> ended() {
    return lease.ended();
  }

  @Override
  public CompletableFuture<?> append(List<Entry> entries) {
    entries.forEach(this::checkAndApply);
    return lease.append(entries);
  }

  private void checkAndApply(Entry entry) {
    observer.accept(entry, replica);
    if (entry instanceof Entry.StopOrdered stop) {
      checkStop(replica.findLive(stop.container()).orElseThrow(), stop.cause());
    }
    Container ending =
        entry instanceof Entry.ContainerEnded end
            ? replica.findLive(end.container()).orElseThrow()
            : null;
    replica.apply(entry);
    if (ending != null && ending.task() != null && replica.app(ending.app()).spec().hasServices()) {
      vacated.put(ending.id(), ending);
    }
    vacated.values().removeIf(ended -> !isVacant(ended));
    // A built-in master takes no room, and so cannot be what took an instance's.
    if (entry instanceof Entry.ContainerGranted grant
        && !replica.app(grant.app()).spec().hasServices()
        && !replica.findLive(grant.container()).orElseThrow().resources().equals(Resources.NONE)) {
      checkRoom(grant);
    }
  }

  /**
   * Whether an ended instance's room must still be kept for its successor. If other queues have
   * apps, the room may rightly be lost to preemption.
   */
  private boolean isVacant(Container ended) {
    App app = replica.findApp(ended.app()).orElse(null);
    if (app == null || app.hasEnded() || ended.stopCause() == ExitCause.SCALED_DOWN) {
      return false;
    }
    Task task = taskOf(ended);
    return app.containers().find(ended.id()).filter(each -> each.exit() != null).isPresent()
        && replica.apps().stream().allMatch(other -> other.queue().equals(app.queue()))
        && InstanceGroup.of(app, task)
            .filter(group -> task.index() < group.service().instances())
            .isPresent()
        && app.containers().all().stream()
            .filter(other -> other.task() != null && isSameSlot(other, ended))
            .allMatch(other -> endOf(other) <= endOf(app.containers().get(ended.id())));
  }

  private static long endOf(Container container) {
    return requireNonNullElse(container.endedAtMillis(), Long.MAX_VALUE);
  }

  private void checkRoom(Entry.ContainerGranted grant) {
    List<Container> owed =
        vacated.values().stream()
            .filter(each -> each.node().equals(grant.node()) && !hasOtherRoom(each))
            .toList();
    Resources room =
        owed.stream().map(Container::resources).reduce(Resources.NONE, Resources::plus);
    time.check(
        room.fitsIn(replica.node(grant.node()).free()),
        () ->
            "6: "
                + grant.container()
                + " took the room that "
                + owed.stream().map(Container::id).toList()
                + " had left on "
                + grant.node());
  }

  /** In a rollout two instances of one slot may end together, and the slot is owed one room. */
  private boolean hasOtherRoom(Container instance) {
    AppContainers containers = replica.app(instance.app()).containers();
    Long endedAtMillis = containers.find(instance.id()).orElseThrow().endedAtMillis();
    return containers.all().stream()
        .filter(other -> other.task() != null && isSameSlot(instance, other))
        .filter(other -> !other.id().equals(instance.id()))
        .filter(other -> Objects.equals(other.endedAtMillis(), endedAtMillis))
        .anyMatch(other -> other.resources().fitsIn(replica.node(other.node()).free()));
  }

  /**
   * Checks a planned stop. The {@link Drainer}'s drains never reach their deadline, so every such
   * stop was proposed by a master.
   */
  private void checkStop(Container instance, ExitCause cause) {
    App app = replica.app(instance.app());
    if (instance.task() == null || !app.spec().hasServices() || cause == ExitCause.PREEMPTED) {
      return;
    }
    time.check(
        cause.isPlanned(), () -> "6: the planned stop of " + instance.id() + " counts as " + cause);
    ServiceSpec service = InstanceGroup.of(app, taskOf(instance)).orElseThrow().service();
    time.check(
        !instance.isReady() || canSpare(instance, service),
        () -> "6: " + instance.id() + " was stopped, though " + app.id() + " needed it");
  }

  private boolean canSpare(Container instance, ServiceSpec service) {
    List<Container> others =
        replica.app(instance.app()).containers().liveTasks().stream()
            .filter(other -> other.isReady() && !other.id().equals(instance.id()))
            .filter(other -> slotOf(other).isInGroupOf(slotOf(instance)))
            .toList();
    long served = others.stream().map(other -> taskOf(other).index()).distinct().count();
    if (served >= service.instances()
        || others.stream().anyMatch(other -> isSameSlot(instance, other))) {
      return true;
    }
    boolean exclusive = service.replacesInPlace() || !service.serving().fixedPorts().isEmpty();
    // Autoscaling may want instances that have no room.
    long fewest =
        service.autoscale() == null
            ? service.instances()
            : replica.app(instance.app()).containers().liveTasks().stream()
                .map(this::slotOf)
                .filter(slot -> slot.index() < service.instances())
                .distinct()
                .count();
    boolean mayGiveWay = service.singleton() || ((served > 0 || exclusive) && served >= fewest - 1);
    return mayGiveWay
        && replica.nodes().stream().anyMatch(node -> hasRoomAfter(instance, node, service));
  }

  private static boolean hasRoomAfter(Container leaving, Node node, ServiceSpec service) {
    Resources freed = node.id().equals(leaving.node()) ? leaving.resources() : Resources.NONE;
    return !node.isDraining()
        && !node.isLost()
        && service.resources().withoutCpus().fitsIn(node.free().plus(freed));
  }

  private boolean isSameSlot(Container one, Container other) {
    return slotOf(one).equals(slotOf(other));
  }

  private InstanceSlot.Key slotOf(Container instance) {
    return InstanceSlot.Key.of(replica.app(instance.app()), taskOf(instance));
  }

  private static Task taskOf(Container container) {
    return requireNonNull(container.task());
  }
}
