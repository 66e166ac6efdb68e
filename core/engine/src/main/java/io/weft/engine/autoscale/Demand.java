package io.weft.engine.autoscale;

import io.weft.api.Autoscale;
import io.weft.api.Resources;
import java.util.Comparator;

/**
 * How many instances a load needs, as a fraction.
 *
 * @param figure the load and its target, for the event that gives a step's reason
 */
record Demand(double instances, String figure) {
  static final Demand NONE = new Demand(0, "it had no load");
  static final Comparator<Demand> BY_SIZE = Comparator.comparingDouble(Demand::instances);

  static Demand byRequests(Autoscale rules, ServiceLoad load) {
    return rules.requests() == 0 || load.inFlight() == 0
        ? NONE
        : new Demand(
            load.inFlight() / rules.requests(),
            "it had %d in flight, and the target is %d requests for each instance"
                .formatted((long) Math.ceil(load.inFlight()), rules.requests()));
  }

  static Demand byCpu(Autoscale rules, Resources size, ServiceLoad load) {
    if (rules.cpuPercent() == 0 || load.milliCpus() == 0) {
      return NONE;
    }
    double percent = 100.0 * (double) load.milliCpus() / (double) size.milliCpus();
    return new Demand(
        percent / rules.cpuPercent(),
        "its instances used %d%% of their cpus, and the target is %d%%"
            .formatted(
                Math.round(percent / (load.ready() - load.warmingUp())), rules.cpuPercent()));
  }

  Demand max(Demand other) {
    return other.instances > instances ? other : this;
  }

  Demand min(Demand other) {
    return other.instances < instances ? other : this;
  }

  int roundedUp() {
    return (int) Math.ceil(instances);
  }
}
