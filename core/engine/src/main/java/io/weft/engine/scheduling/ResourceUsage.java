package io.weft.engine.scheduling;

import io.weft.engine.state.ResourceSum;

/**
 * What an app, a user or a queue holds and waits for. {@code masters} is part of {@code allocated}.
 */
final class ResourceUsage {
  final ResourceSum allocated = new ResourceSum();
  final ResourceSum pending = new ResourceSum();
  final ResourceSum masters = new ResourceSum();
  int apps;
  int runningApps;

  /** A sign of -1 subtracts. */
  void add(ResourceUsage other, int sign) {
    allocated.add(other.allocated, sign);
    pending.add(other.pending, sign);
    masters.add(other.masters, sign);
    apps += sign * other.apps;
    runningApps += sign * other.runningApps;
  }

  void clear() {
    allocated.clear();
    pending.clear();
    masters.clear();
    apps = 0;
    runningApps = 0;
  }
}
