package io.weft.engine.bus;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Bus;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MapState;
import io.weft.engine.state.SharedValue;
import io.weft.protocol.Blob;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Answers calls on a bus's maps and counters. A call that is repeated takes effect once.
 *
 * <p>No call and no tick does work in proportion to a map's size. An expired entry is hidden at
 * once, and is removed when its turn comes.
 */
final class SharedValues {
  /** For all buses together. */
  private static final int REMOVALS_PER_TICK = 1000;

  /** More than a write adds, so that removals keep up with any rate of writes. */
  private static final int REMOVALS_PER_WRITE = 2;

  /** A map's size is exact unless more than these have expired since the last tick. */
  private static final int REMOVALS_PER_SIZE = 100;

  private final Ledger ledger;

  SharedValues(Ledger ledger) {
    this.ledger = ledger;
  }

  static void requireSmall(SharedValue.Key key, SharedValue cell) {
    if (key.lengthWith(cell) > DataCall.MAX_ENTRY_BYTES) {
      throw Refusal.invalid(
          "a name, key and value together hold at most " + Sizes.format(DataCall.MAX_ENTRY_BYTES));
    }
  }

  DataAnswer answer(Bus bus, ContainerId caller, DataRequest request, long nowMillis) {
    Optional<DataAnswer> earlier = bus.receipt(caller, request.number());
    if (earlier.isPresent()) {
      return earlier.get();
    }
    removeExpiredBefore(bus, request.call(), nowMillis);
    // The lower bound keeps receipts from piling up if a container never acknowledges its answers.
    long answeredBelow =
        Math.max(request.answeredBelow(), request.number() - EngineLimits.RECEIPTS_PER_CONTAINER);
    long receipt = costOfReceipt(bus, request.call());
    if (receipt > 0) {
      ledger
          .quota()
          .requireRoom(
              bus.user(), "the write", receipt - bus.costOfReceipts(caller, answeredBelow));
    }
    int entriesBefore = ledger.entryCount();
    DataAnswer answer = run(bus, request.number(), request.call(), nowMillis);
    if (ledger.entryCount() > entriesBefore) {
      ledger.record(new Entry.CallAnswered(bus.id(), caller, answer, answeredBelow));
    }
    return answer;
  }

  /** Removes some expired entries, and as many from each bus that has any. */
  void tick(long nowMillis) {
    List<Bus> due =
        ledger.state().buses().stream().filter(bus -> bus.hasExpired(nowMillis)).toList();
    for (Bus bus : due) {
      remove(bus, bus.expiredBy(nowMillis, Math.max(1, REMOVALS_PER_TICK / due.size())));
    }
  }

  private void removeExpiredBefore(Bus bus, DataCall call, long nowMillis) {
    if (call instanceof DataCall.Write) {
      remove(bus, bus.expiredBy(nowMillis, REMOVALS_PER_WRITE));
    } else if (call instanceof DataCall.Size size) {
      bus.map(size.map())
          .ifPresent(map -> remove(bus, map.expiredBy(nowMillis, REMOVALS_PER_SIZE).toList()));
    }
  }

  /**
   * The most that a call's receipt takes, or 0 for a call that must pass whatever the quota says. A
   * replaced value moves into the receipt if the caller is told of it.
   */
  private static long costOfReceipt(Bus bus, DataCall call) {
    if (call instanceof DataCall.Write write && write.value() != null) {
      return Bus.costOf(
          DataAnswer.of(0, true, 0, isPut(write) ? List.of() : valueOf(bus.value(keyOf(write)))));
    }
    return call instanceof DataCall.Add || call instanceof DataCall.CompareAndSet
        ? Bus.costOf(DataAnswer.done(0))
        : 0;
  }

  private DataAnswer run(Bus bus, long number, DataCall call, long nowMillis) {
    if (call instanceof DataCall.Get get) {
      SharedValue.Key key = new SharedValue.Key(SharedValue.Kind.MAP, get.map(), get.key());
      return DataAnswer.of(number, true, 0, valueOf(unexpired(bus, key, nowMillis)));
    } else if (call instanceof DataCall.Write write) {
      return put(bus, number, write, nowMillis);
    } else if (call instanceof DataCall.Size size) {
      return DataAnswer.of(
          number, true, bus.map(size.map()).map(MapState::size).orElse(0), List.of());
    } else if (call instanceof DataCall.Entries entries) {
      return MapPages.answer(bus, number, entries, nowMillis);
    } else if (call instanceof DataCall.Add add) {
      return setCounter(bus, number, add.counter(), counter(bus, add.counter()) + add.amount());
    } else if (call instanceof DataCall.CompareAndSet swap) {
      return counter(bus, swap.counter()) == swap.expected()
          ? setCounter(bus, number, swap.counter(), swap.value())
          : DataAnswer.of(number, false, 0, List.of());
    } else if (call instanceof DataCall.Clear clear) {
      bus.map(clear.map()).ifPresent(map -> clear(bus, clear.map(), map));
    }
    return DataAnswer.done(number);
  }

  private DataAnswer put(Bus bus, long number, DataCall.Write write, long nowMillis) {
    SharedValue.Key key = keyOf(write);
    SharedValue before = unexpired(bus, key, nowMillis);
    boolean applies =
        switch (write.condition()) {
          case ALWAYS -> true;
          case IF_ABSENT -> before == null;
          case IF_PRESENT -> before != null;
          case IF_EXPECTED -> before != null && before.value().equals(write.expected());
        };
    if (applies) {
      Long expiry =
          write.ttlMillis() > 0
              ? nowMillis + Math.min(write.ttlMillis(), Long.MAX_VALUE / 2)
              : null;
      write(
          bus, key, write.value() == null ? null : new SharedValue(write.value(), 0, null, expiry));
    }
    return DataAnswer.of(number, applies, 0, isPut(write) ? List.of() : valueOf(before));
  }

  private void clear(Bus bus, String name, MapState map) {
    if (ledger.state().featureLevel() >= FeatureLevel.CLEARED_MAPS) {
      ledger.record(new Entry.MapCleared(bus.id(), name));
    } else {
      while (map.size() > 0) {
        write(
            bus,
            new SharedValue.Key(SharedValue.Kind.MAP, name, map.after(null).next().key()),
            null);
      }
    }
  }

  private DataAnswer setCounter(Bus bus, long number, String name, long value) {
    write(
        bus,
        SharedValue.Key.of(SharedValue.Kind.COUNTER, name),
        value == 0 ? null : SharedValue.counter(value));
    return DataAnswer.of(number, true, value, List.of());
  }

  private void remove(Bus bus, List<SharedValue.Key> keys) {
    keys.forEach(key -> write(bus, key, null));
  }

  private void write(Bus bus, SharedValue.Key key, @Nullable SharedValue cell) {
    if (cell != null) {
      requireSmall(key, cell);
      ledger.quota().requireRoomToShare(bus.user(), "the write", bus.growthBy(key, cell));
    }
    if (!Objects.equals(cell, bus.value(key))) {
      ledger.record(new Entry.SharedValueWritten(bus.id(), key, cell));
    }
  }

  /** A plain put has no result, so its answer and its receipt leave out the old value. */
  private static boolean isPut(DataCall.Write write) {
    return write.condition() == DataCall.Condition.ALWAYS && write.value() != null;
  }

  private static SharedValue.Key keyOf(DataCall.Write write) {
    return new SharedValue.Key(SharedValue.Kind.MAP, write.map(), write.key());
  }

  private static @Nullable SharedValue unexpired(Bus bus, SharedValue.Key key, long nowMillis) {
    SharedValue cell = bus.value(key);
    return cell != null && cell.expiresAtMillis() != null && cell.expiresAtMillis() <= nowMillis
        ? null
        : cell;
  }

  private static long counter(Bus bus, String name) {
    SharedValue cell = bus.value(SharedValue.Key.of(SharedValue.Kind.COUNTER, name));
    return cell == null ? 0 : cell.number();
  }

  private static List<Blob> valueOf(@Nullable SharedValue cell) {
    return cell == null ? List.of() : List.of(cell.value());
  }
}
