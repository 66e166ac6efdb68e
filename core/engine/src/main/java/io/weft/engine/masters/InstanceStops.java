package io.weft.engine.masters;

import static java.util.Objects.requireNonNull;

import io.weft.api.Autoscale;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.engine.apps.Allocator;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.InstanceGroup;
import io.weft.engine.state.InstanceSlot;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Stops the instances that a service's master wants to retire, if the service can spare them. The
 * master decides from the events that it has received, and its call may have waited through an
 * outage. So the engine checks again at the moment of the stop.
 */
final class InstanceStops {
  private final ClusterState state;
  private final Lifecycle lifecycle;
  private final Allocator allocator;

  InstanceStops(ClusterState state, Lifecycle lifecycle, Allocator allocator) {
    this.state = state;
    this.lifecycle = lifecycle;
    this.allocator = allocator;
  }

  void retire(Container instance, long nowMillis) {
    App app = state.app(instance.app());
    if (!app.spec().hasServices()) {
      throw Refusal.invalid("only a service's instance can be retired; stop any other container");
    }
    if (instance.stopCause() != null) {
      return;
    }
    Task task = requireNonNull(instance.task());
    ServiceSpec service = InstanceGroup.of(app, task).map(InstanceGroup::service).orElse(null);
    if (service != null && isOffItsNode(app, service, instance)) {
      stop(instance, ExitCause.SCALED_DOWN);
    } else if (service == null || !app.slots().wants(service, task.index())) {
      if (service == null || !instance.isReady() || canDoWithout(instance, service)) {
        lifecycle.stop(instance, ExitCause.SCALED_DOWN);
      }
    } else if (!instance.isReady() || canReplace(instance, service, nowMillis)) {
      stop(instance, ExitCause.REPLACED);
    }
  }

  private void stop(Container instance, ExitCause unlessDrained) {
    lifecycle.stop(
        instance, state.node(instance.node()).isDraining() ? ExitCause.DRAINED : unlessDrained);
  }

  /** Whether an instance of a per-node service runs where the service does not want it. */
  private static boolean isOffItsNode(App app, ServiceSpec service, Container instance) {
    int index = requireNonNull(instance.task()).index();
    return service.perNode() && !instance.node().equals(app.slots().of(service.name()).get(index));
  }

  private boolean canDoWithout(Container surplus, ServiceSpec service) {
    int served = servedWithout(surplus).size();
    return service.singleton()
        || served >= service.instances()
        || (mayGiveWay(surplus, service, served) && allocator.scheduler().isInTheWay(surplus));
  }

  private boolean canReplace(Container instance, ServiceSpec service, long nowMillis) {
    Set<Integer> served = servedWithout(instance);
    return served.contains(requireNonNull(instance.task()).index())
        || ((service.singleton() || mayGiveWay(instance, service, served.size()))
            && allocator.scheduler().makeWay(instance, nowMillis));
  }

  /**
   * One instance at a time may stop to make room for another. A service's only instance may do so
   * only if its volume or its port leaves no other way.
   */
  private boolean mayGiveWay(Container instance, ServiceSpec service, int othersServing) {
    boolean exclusive = service.replacesInPlace() || !service.serving().fixedPorts().isEmpty();
    return othersServing >= Math.max(exclusive ? 0 : 1, slotsToServe(instance, service) - 1);
  }

  /** An instance that autoscaling wants, and that has no room yet, holds no other up. */
  private int slotsToServe(Container instance, ServiceSpec service) {
    App app = state.app(instance.app());
    Autoscale autoscale = service.autoscale();
    if (autoscale == null) {
      return app.slots().count(service);
    }
    int least = Math.min(service.instances(), Math.max(1, autoscale.min()));
    InstanceSlot.Key own = InstanceSlot.Key.of(app, requireNonNull(instance.task()));
    return least
        + (int)
            InstanceSlot.of(
                    app,
                    task ->
                        task.index() >= least && InstanceSlot.Key.of(app, task).isInGroupOf(own))
                .stream()
                .filter(slot -> !slot.hasGivenUpRoom())
                .count();
  }

  /**
   * The indexes at which this instance's group has another that is ready, on a node that is in
   * touch. So a canary never stands in for a stable instance.
   */
  private Set<Integer> servedWithout(Container instance) {
    App app = state.app(instance.app());
    InstanceSlot.Key slot = InstanceSlot.Key.of(app, requireNonNull(instance.task()));
    return app.containers().liveTasks().stream()
        .filter(other -> !other.id().equals(instance.id()) && other.isReady())
        .filter(other -> allocator.isInTouch(other.node()))
        .map(other -> requireNonNull(other.task()))
        .filter(other -> InstanceSlot.Key.of(app, other).isInGroupOf(slot))
        .map(Task::index)
        .collect(Collectors.toSet());
  }
}
