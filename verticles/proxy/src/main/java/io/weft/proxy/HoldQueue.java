package io.weft.proxy;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The requests and connections that wait for an instance of one service, oldest first. */
final class HoldQueue {
  private final Set<Hold> held = new LinkedHashSet<>();
  private final Meter meter;
  private final Limits limits;
  private long bytes;

  /** The meter is that of the service's traffic which reaches no instance. */
  HoldQueue(Meter meter, Limits limits) {
    this.meter = meter;
    this.limits = limits;
  }

  Meter meter() {
    return meter;
  }

  boolean fits(int moreBytes) {
    return held.size() < limits.held() && bytes + moreBytes <= limits.heldBytes();
  }

  void add(Hold hold) {
    if (held.isEmpty()) {
      // This is what wakes the service, so it cannot wait for the period's end.
      meter.setKnown(false);
    }
    held.add(hold);
    bytes += hold.bytes();
    meter.begin(System.nanoTime());
  }

  void remove(Hold hold) {
    held.remove(hold);
    bytes -= hold.bytes();
    meter.end(System.nanoTime());
  }

  void onUpdate() {
    List.copyOf(held).forEach(Hold::onUpdate);
  }
}
