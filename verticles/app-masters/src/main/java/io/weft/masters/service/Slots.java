package io.weft.masters.service;

import io.weft.api.Canaries;
import io.weft.api.Task;
import io.weft.masters.Checkpoints;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All slots of an app. A canary has the index of the instance that it is going to replace, but a
 * slot of its own until its promotion. So neither stands in for the other, or gives way to it.
 */
final class Slots {
  /** Version 1 lacks the canaries' slots. */
  private static final int CHECKPOINT_VERSION = 2;

  final NavigableMap<Slot.Id, Slot> regular = new TreeMap<>();
  final NavigableMap<Slot.Id, Slot> ofCanaries = new TreeMap<>();
  private @Nullable Canaries canaries;

  Slot of(Task task) {
    return mapOf(task).computeIfAbsent(Slot.Id.of(task), id -> new Slot());
  }

  Optional<Slot> find(Task task) {
    return Optional.ofNullable(mapOf(task).get(Slot.Id.of(task)));
  }

  Stream<Slot> all() {
    return Stream.concat(regular.values().stream(), ofCanaries.values().stream());
  }

  int size() {
    return regular.size() + ofCanaries.size();
  }

  /** Moves the instances and asks that have become canaries, or have ceased to be. */
  void regroup(@Nullable Canaries now) {
    canaries = now;
    all().toList().forEach(slot -> slot.handOver(this::of));
    if (now == null) {
      ofCanaries.clear();
    }
  }

  /**
   * Saves only the counts of attempts and failures. The ResourceManager tells the next master
   * everything else.
   */
  byte[] save() {
    return Checkpoints.write(
        CHECKPOINT_VERSION,
        out -> {
          write(regular, out);
          write(ofCanaries, out);
        });
  }

  void restore(byte[] checkpoint) {
    int version = Math.min(checkpoint[0], CHECKPOINT_VERSION);
    Checkpoints.read(
        checkpoint,
        version,
        in -> {
          read(regular, in);
          if (version > 1) {
            read(ofCanaries, in);
          }
        });
  }

  private NavigableMap<Slot.Id, Slot> mapOf(Task task) {
    return canaries != null && canaries.includes(task) ? ofCanaries : regular;
  }

  private static void write(Map<Slot.Id, Slot> slots, DataOutputStream out) throws IOException {
    out.writeInt(slots.size());
    for (Map.Entry<Slot.Id, Slot> each : slots.entrySet()) {
      out.writeUTF(each.getKey().service());
      out.writeInt(each.getKey().index());
      out.writeInt(each.getValue().attempt);
      out.writeInt(each.getValue().failures);
      out.writeInt(each.getValue().failedVersion);
    }
  }

  private static void read(Map<Slot.Id, Slot> slots, DataInputStream in) throws IOException {
    for (int left = in.readInt(); left > 0; left--) {
      Slot slot = new Slot();
      slots.put(new Slot.Id(in.readUTF(), in.readInt()), slot);
      slot.attempt = in.readInt();
      slot.failures = in.readInt();
      slot.failedVersion = in.readInt();
    }
  }
}
