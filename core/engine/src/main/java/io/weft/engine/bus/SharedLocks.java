package io.weft.engine.bus;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Bus;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.SharedValue;
import io.weft.protocol.Footprint;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Grants a bus's locks in the order of the requests. A lock belongs to one call, so it is exclusive
 * inside a container too. Holders are journaled. Waiters are not, and ask again in each new
 * session.
 */
final class SharedLocks {
  private static final int WAIT_BYTES = 128;

  private record Waiter(ContainerId container, long call) {}

  private record LockId(String bus, SharedValue.Key lock) {}

  private final Map<LockId, Set<Waiter>> queues = new HashMap<>();
  private final Map<ContainerId, Map<Waiter, LockId>> waitsOf = new HashMap<>();
  private final Ledger ledger;

  SharedLocks(Ledger ledger) {
    this.ledger = ledger;
  }

  void lock(Bus bus, Container caller, long call, String name) {
    SharedValue.Key key = SharedValue.Key.of(SharedValue.Kind.LOCK, name);
    SharedValue mine = SharedValue.lock(caller.id(), call);
    SharedValue held = bus.value(key);
    Waiter waiter = new Waiter(caller.id(), call);
    Map<Waiter, LockId> waits = waitsOf.computeIfAbsent(caller.id(), first -> new HashMap<>());
    // The container's end frees all of these in one decision.
    if (!mine.equals(held)
        && !waits.containsKey(waiter)
        && waits.size() + bus.locksOf(caller.id()).size() >= EngineLimits.LOCKS_PER_CONTAINER) {
      throw Refusal.invalid(
          "a container may hold and wait for at most "
              + EngineLimits.LOCKS_PER_CONTAINER
              + " locks; release some first");
    }
    if (held == null) {
      SharedValues.requireSmall(key, mine);
      // A lock is soon released, so it may use the room that maps have to leave free.
      ledger.quota().requireRoom(bus.user(), "the lock", bus.growthBy(key, mine));
      ledger.record(new Entry.SharedValueWritten(bus.id(), key, mine));
    }
    if (held == null || held.equals(mine)) {
      ledger.answer(caller, DataAnswer.done(call));
      return;
    }
    LockId lockId = new LockId(bus.id(), key);
    // A repeated call keeps its place. A call number that is reused for another lock loses the old
    // place.
    if (!lockId.equals(waits.get(waiter))) {
      dequeue(waiter);
    }
    if (!waits.containsKey(waiter)) {
      ledger.quota().requireRoom(bus.user(), "the wait for a lock", costOf(lockId));
      waits.put(waiter, lockId);
      charge(waiter, costOf(lockId));
    }
    queues.computeIfAbsent(lockId, first -> new LinkedHashSet<>()).add(waiter);
  }

  void unlock(Bus bus, Container caller, DataCall.Unlock unlock) {
    SharedValue.Key key = SharedValue.Key.of(SharedValue.Kind.LOCK, unlock.name());
    dequeue(new Waiter(caller.id(), unlock.lockCall()));
    if (SharedValue.lock(caller.id(), unlock.lockCall()).equals(bus.value(key))) {
      passOn(bus, key);
    }
  }

  void releaseAll(Bus bus, ContainerId container) {
    List.copyOf(waitsOf.getOrDefault(container, Map.of()).keySet()).forEach(this::dequeue);
    waitsOf.remove(container);
    List.copyOf(bus.locksOf(container)).forEach(key -> passOn(bus, key));
  }

  private void passOn(Bus bus, SharedValue.Key key) {
    Waiter next =
        queues.getOrDefault(new LockId(bus.id(), key), Set.of()).stream().findFirst().orElse(null);
    ledger.record(
        new Entry.SharedValueWritten(
            bus.id(), key, next == null ? null : SharedValue.lock(next.container(), next.call())));
    if (next != null) {
      dequeue(next);
      ledger.answer(
          ledger.state().findLive(next.container()).orElseThrow(), DataAnswer.done(next.call()));
    }
  }

  private void dequeue(Waiter waiter) {
    Map<Waiter, LockId> waits = waitsOf.get(waiter.container());
    LockId lockId = waits == null ? null : waits.remove(waiter);
    if (lockId != null) {
      queues.computeIfPresent(
          lockId, (same, waiters) -> waiters.remove(waiter) && waiters.isEmpty() ? null : waiters);
      charge(waiter, -costOf(lockId));
    }
  }

  private void charge(Waiter waiter, long bytes) {
    ClusterState state = ledger.state();
    state
        .app(state.findLive(waiter.container()).orElseThrow().app())
        .memory()
        .addUnjournaled(bytes);
  }

  private static long costOf(LockId lockId) {
    return WAIT_BYTES + Footprint.of(lockId);
  }
}
