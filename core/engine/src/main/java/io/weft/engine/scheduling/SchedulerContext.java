package io.weft.engine.scheduling;

import io.weft.engine.state.ClusterState;

/** The indexes that placing, preempting and explaining all work on. */
final class SchedulerContext {
  final ClusterState state;
  final GuardedPolicy policy;
  final Shapes shapes = new Shapes();
  final SchedulerNodes nodes = new SchedulerNodes(shapes);
  final QueueTree queues;
  final SchedulerApps apps;
  final NodeSelector selector;
  final Reservations reservations;
  final Replacements replacements;
  final FixedPorts fixedPorts;

  /** Whether some nodes have yet to join this ResourceManager, and still have time to do so. */
  boolean awaitsNodes;

  SchedulerContext(ClusterState state, GuardedPolicy policy) {
    this.state = state;
    this.policy = policy;
    this.queues = new QueueTree(policy, shapes);
    this.apps = new SchedulerApps(queues, shapes, policy);
    this.selector = new NodeSelector(this, policy.tuning());
    this.reservations = new Reservations(this);
    this.fixedPorts = new FixedPorts(this);
    this.replacements = new Replacements(this);
  }
}
