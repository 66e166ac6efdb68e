package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Placement;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Collects the steps of one pass. Each step is also recorded in its slot, so that the next pass
 * does not repeat it.
 */
final class Steps {
  private final List<Step> taken = new ArrayList<>();
  private final ReconcileClock clock;
  private final Supplier<String> newKeys;
  private @Nullable String rejection;

  Steps(ReconcileClock clock, Supplier<String> newKeys) {
    this.clock = clock;
    this.newKeys = newKeys;
  }

  List<Step> taken() {
    return taken;
  }

  /** Why the wanted version has to be rejected, if it does. */
  Optional<String> rejection() {
    return Optional.ofNullable(rejection);
  }

  void reject(String reason) {
    rejection = reason;
  }

  void start(Slot slot, ServiceSpec service, Task task, Placement placement) {
    String key = service.name() + "/" + task.index() + "/" + newKeys.get();
    slot.asks.put(key, new Slot.PendingAsk(task, clock.nowMillis, false));
    taken.add(
        new Step.Start(new Ask(key, 1, service.resources(), 0, service.launch(), task, placement)));
  }

  void vacate(Slot slot) {
    List.copyOf(slot.asks.keySet()).forEach(key -> cancel(slot, key));
    slot.staying().forEach(instance -> retire(slot, instance));
  }

  void cancel(Slot slot, String key) {
    Slot.PendingAsk ask = requireNonNull(slot.asks.get(key));
    if (!ask.cancelling()) {
      slot.asks.put(key, new Slot.PendingAsk(ask.task(), ask.sinceMillis(), true));
      taken.add(new Step.Cancel(key));
    }
  }

  /** The ResourceManager may decline, so the call is repeated after each answer and a pause. */
  void retire(Slot slot, Slot.Instance instance) {
    if (!slot.retiring.contains(instance.id()) && clock.isDue(slot.retiresAtMillis)) {
      slot.retiring.add(instance.id());
      taken.add(new Step.Retire(instance.container()));
    }
  }
}
