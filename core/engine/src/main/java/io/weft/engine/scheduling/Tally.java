package io.weft.engine.scheduling;

import io.weft.api.Resources;

/** What some apps hold and want. {@code masters} is part of {@code allocated}. */
record Tally(Resources allocated, Resources pending, Resources masters, int apps, int runningApps) {
  static final Tally NONE = new Tally(Resources.NONE, Resources.NONE, Resources.NONE, 0, 0);

  Tally plus(Tally other) {
    return new Tally(
        allocated.plus(other.allocated),
        pending.plus(other.pending),
        masters.plus(other.masters),
        apps + other.apps,
        runningApps + other.runningApps);
  }

  Tally minus(Tally other) {
    return new Tally(
        allocated.minus(other.allocated),
        pending.minus(other.pending),
        masters.minus(other.masters),
        apps - other.apps,
        runningApps - other.runningApps);
  }
}
