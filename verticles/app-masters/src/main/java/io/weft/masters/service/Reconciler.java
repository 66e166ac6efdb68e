package io.weft.masters.service;

import io.weft.api.ServiceSpec;
import io.weft.api.Upstream;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * One pass over the slots of an app, which finds the steps towards a goal. It gives each service
 * its slots, and empties those that no service wants.
 */
final class Reconciler {
  private final SlotLayout layout;
  private final Set<Upstream> upstreams;
  private final ReconcileClock clock;
  private final Steps steps;

  Reconciler(SlotLayout layout, Set<Upstream> upstreams, ReconcileClock clock, Steps steps) {
    this.layout = layout;
    this.upstreams = upstreams;
    this.clock = clock;
    this.steps = steps;
  }

  /**
   * Returns whether the goal is reached: its instances are ready, and no other instance is left.
   */
  boolean reconcile(Goal goal, NavigableMap<Slot.Id, Slot> allSlots) {
    NavigableMap<Slot.Id, Slot> surplus = new TreeMap<>(allSlots);
    Set<Slot> keptServing = new HashSet<>();
    boolean filled = true;
    for (ServiceSpec service : goal.services()) {
      NavigableMap<Integer, Slot> byIndex = new TreeMap<>();
      for (int index : layout.indexes(service).toArray()) {
        Slot.Id id = new Slot.Id(service.name(), index);
        byIndex.put(index, allSlots.computeIfAbsent(id, first -> new Slot()));
        surplus.remove(id);
      }
      Collection<Slot> extraSlots =
          surplus
              .subMap(
                  new Slot.Id(service.name(), 0), new Slot.Id(service.name(), Integer.MAX_VALUE))
              .values();
      if (!layout.knows(service)) {
        extraSlots.clear();
        filled = false;
      }
      ServiceReconciler each = new ServiceReconciler(service, byIndex, goal, layout, clock, steps);
      keptServing.addAll(each.reconcile(extraSlots, upstreams));
      filled &= each.isFilled();
    }
    for (Map.Entry<Slot.Id, Slot> extra : surplus.entrySet()) {
      Slot slot = extra.getValue();
      // The last version's extra instances keep serving until the wanted version works.
      if (!keptServing.contains(slot) && (filled || goal.isAccepted() || !slot.isServing())) {
        steps.vacate(slot);
      }
      if (slot.isEmpty()) {
        allSlots.remove(extra.getKey());
      }
    }
    return filled && surplus.values().stream().allMatch(Slot::isEmpty);
  }
}
