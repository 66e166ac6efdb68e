package io.weft.engine.bus;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Bus;
import io.weft.engine.state.Entry;
import io.weft.engine.state.SharedValue;
import io.weft.protocol.Blob;
import io.weft.protocol.Footprint;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers calls on a bus's maps and counters. A call that is repeated takes effect once. */
final class SharedValues {
  private final Ledger ledger;

  SharedValues(Ledger ledger) {
    this.ledger = ledger;
  }

  /**
   * Refuses a write that would take a bus over its limits. A write that shrinks the data always
   * passes.
   */
  static void requireRoom(Bus bus, SharedValue.Key key, SharedValue cell) {
    if (key.name().length() + key.key().length() + cell.value().length()
        > DataCall.MAX_ENTRY_BYTES) {
      throw Refusal.invalid(
          "a name, key and value together hold at most " + Sizes.format(DataCall.MAX_ENTRY_BYTES));
    }
    if (bus.bytes() + SharedValue.bytes(key, cell) - SharedValue.bytes(key, bus.value(key))
        > EngineLimits.SHARED_DATA_BYTES) {
      throw Refusal.invalid(
          "the shared data of one bus holds at most "
              + Sizes.format(EngineLimits.SHARED_DATA_BYTES));
    }
  }

  DataAnswer answer(Bus bus, ContainerId caller, DataRequest request, long nowMillis) {
    Optional<DataAnswer> earlier = bus.receipt(caller, request.number());
    if (earlier.isPresent()) {
      return earlier.get();
    }
    expire(bus, nowMillis);
    // The lower bound keeps receipts from piling up if a container never acknowledges its answers.
    long answeredBelow =
        Math.max(request.answeredBelow(), request.number() - EngineLimits.RECEIPTS_PER_CONTAINER);
    long growth = growthBy(request.call());
    if (growth > 0) {
      ledger
          .quota()
          .requireRoom(bus.user(), "the write", growth - bus.costOfReceipts(caller, answeredBelow));
    }
    int entriesBefore = ledger.entryCount();
    DataAnswer answer = run(bus, request.number(), request.call(), nowMillis);
    if (ledger.entryCount() > entriesBefore) {
      ledger.record(new Entry.CallAnswered(bus.id(), caller, answer, answeredBelow));
    }
    return answer;
  }

  void expire(Bus bus, long nowMillis) {
    bus.expiredBy(nowMillis).forEach(key -> write(bus, key, null));
  }

  /**
   * The most bytes that a call adds to the state. A replaced value moves into the call's receipt,
   * and so frees nothing yet.
   */
  private static long growthBy(DataCall call) {
    boolean adds =
        call instanceof DataCall.Write write
            ? write.value() != null
            : call instanceof DataCall.Add || call instanceof DataCall.CompareAndSet;
    return adds ? Footprint.of(call) + Bus.costOf(DataAnswer.done(0)) : 0;
  }

  private DataAnswer run(Bus bus, long number, DataCall call, long nowMillis) {
    if (call instanceof DataCall.Get get) {
      return DataAnswer.of(
          number,
          true,
          0,
          valueOf(bus.value(new SharedValue.Key(SharedValue.Kind.MAP, get.map(), get.key()))));
    } else if (call instanceof DataCall.Write write) {
      return put(bus, number, write, nowMillis);
    } else if (call instanceof DataCall.Size size) {
      return DataAnswer.of(number, true, bus.entriesOf(size.map()).size(), List.of());
    } else if (call instanceof DataCall.Entries entries) {
      return DataAnswer.of(
          number,
          true,
          0,
          bus.entriesOf(entries.map()).entrySet().stream()
              .flatMap(entry -> Stream.of(entry.getKey().key(), entry.getValue().value()))
              .toList());
    } else if (call instanceof DataCall.Add add) {
      return setCounter(bus, number, add.counter(), counter(bus, add.counter()) + add.amount());
    } else if (call instanceof DataCall.CompareAndSet swap) {
      return counter(bus, swap.counter()) == swap.expected()
          ? setCounter(bus, number, swap.counter(), swap.value())
          : DataAnswer.of(number, false, 0, List.of());
    } else if (call instanceof DataCall.Clear clear) {
      List.copyOf(bus.entriesOf(clear.map()).keySet()).forEach(key -> write(bus, key, null));
    }
    return DataAnswer.done(number);
  }

  private DataAnswer put(Bus bus, long number, DataCall.Write write, long nowMillis) {
    SharedValue.Key key = new SharedValue.Key(SharedValue.Kind.MAP, write.map(), write.key());
    SharedValue before = bus.value(key);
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
    return DataAnswer.of(number, applies, 0, valueOf(before));
  }

  private DataAnswer setCounter(Bus bus, long number, String name, long value) {
    write(
        bus,
        SharedValue.Key.of(SharedValue.Kind.COUNTER, name),
        value == 0 ? null : SharedValue.counter(value));
    return DataAnswer.of(number, true, value, List.of());
  }

  private void write(Bus bus, SharedValue.Key key, @Nullable SharedValue cell) {
    if (cell != null) {
      requireRoom(bus, key, cell);
    }
    if (!Objects.equals(cell, bus.value(key))) {
      ledger.record(new Entry.SharedValueWritten(bus.id(), key, cell));
    }
  }

  private static long counter(Bus bus, String name) {
    SharedValue cell = bus.value(SharedValue.Key.of(SharedValue.Kind.COUNTER, name));
    return cell == null ? 0 : cell.number();
  }

  private static List<Blob> valueOf(@Nullable SharedValue cell) {
    return cell == null ? List.of() : List.of(cell.value());
  }
}
