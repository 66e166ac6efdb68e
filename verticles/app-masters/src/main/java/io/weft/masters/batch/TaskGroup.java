package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Placement;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The progress of one group of like tasks. */
final class TaskGroup {
  /** Stops a task that takes its node down from doing so to the whole cluster. */
  private static final int MAX_NODE_LOSSES = 10;

  /** Reruns go first, so that a task's fate is soon known and few are ever half-way. */
  private static final int RERUN_PRIORITY = 1;

  private static final double DONE_BEFORE_COPIES = 0.75;
  private static final double STRAGGLER_FACTOR = 1.5;
  private static final long MIN_STRAGGLER_MILLIS = 1000;

  /** The attempts of one task that the cluster ended, and that use no retry. */
  private record Setbacks(int nodeLosses, int excused) {
    static final Setbacks NONE = new Setbacks(0, 0);
  }

  private final TaskSpec spec;

  /** By index, of the unfinished tasks. */
  private final Map<Integer, Setbacks> setbacks = new TreeMap<>();

  /** The tasks that have succeeded or failed for good. */
  private BitSet settled;

  private int settledCount;
  private int failed;
  private int timed;
  private long timedMillis;

  /** Those below it have been asked for, or were inherited. */
  private int next;

  private int underWay;

  TaskGroup(TaskSpec spec, BitSet inherited) {
    this.spec = spec;
    this.settled = inherited;
    this.settledCount = inherited.cardinality();
  }

  TaskSpec spec() {
    return spec;
  }

  int failed() {
    return failed;
  }

  int unsettled() {
    return spec.count() - settledCount;
  }

  boolean hasSucceeded() {
    return unsettled() == 0 && failed == 0;
  }

  boolean isSettled(Task task) {
    return settled.get(task.index());
  }

  /** Asks for as many more as its cap allows, with an ask for each stretch of indexes. */
  List<Ask> release() {
    List<Ask> asks = new ArrayList<>();
    for (next = settled.nextClearBit(next);
        next < spec.count() && underWay < spec.rules().maxParallel();
        next = settled.nextClearBit(next)) {
      int gap = settled.nextSetBit(next);
      int count =
          Math.min((gap < 0 ? spec.count() : gap) - next, spec.rules().maxParallel() - underWay);
      asks.add(
          new Ask(
              next == 0 ? spec.name() : spec.name() + "/" + next,
              count,
              spec.resources(),
              0,
              spec.launch(),
              new Task(spec.name(), next, spec.count(), 1),
              spec.placement()));
      next += count;
      underWay += count;
    }
    return asks;
  }

  /**
   * Returns the ask that runs the task again, if it earns that. A copy that fails changes nothing.
   */
  Optional<Ask> ended(Container container) {
    Task task = requireNonNull(container.task());
    Exit exit = requireNonNull(container.exit());
    if (isSettled(task) || (isCopy(container) && !exit.succeeded())) {
      return Optional.empty();
    }
    if (exit.succeeded()) {
      timed++;
      timedMillis += requireNonNull(container.endedAtMillis()) - container.grantedAtMillis();
    } else if (earnsRerun(task, exit)) {
      Task again = task.nextAttempt();
      Placement alone = spec.placement().withGang(false);
      return Optional.of(
          new Ask(
              spec.name() + "/" + again.index() + "/" + again.attempt(),
              1,
              spec.resources(),
              RERUN_PRIORITY,
              spec.launch(),
              again,
              exit.cause().isClustersDoing() ? alone : alone.avoiding(container.node())));
    } else {
      failed++;
    }
    settled.set(task.index());
    settledCount++;
    underWay--;
    setbacks.remove(task.index());
    return Optional.empty();
  }

  /** Once most have succeeded, one that takes much longer than they did is. */
  boolean isStraggler(long runningMillis) {
    return spec.rules().speculate()
        && timed > 0
        && settledCount >= Math.floor(DONE_BEFORE_COPIES * spec.count())
        && runningMillis > Math.max(MIN_STRAGGLER_MILLIS, STRAGGLER_FACTOR * timedMillis / timed);
  }

  /** It waits behind all else of the app. */
  Ask copyOf(Container straggler) {
    Task task = requireNonNull(straggler.task());
    return new Ask(
        copyKey(task),
        1,
        spec.resources(),
        -1,
        spec.launch(),
        task.nextAttempt(),
        spec.placement().avoiding(straggler.node()));
  }

  /** A task has at most one copy. */
  static String copyKey(Task task) {
    return task.name() + "/" + task.index() + "/copy";
  }

  static boolean isCopy(Container container) {
    return copyKey(requireNonNull(container.task())).equals(container.ask());
  }

  void save(DataOutputStream out) throws IOException {
    byte[] bits = settled.toByteArray();
    out.writeInt(bits.length);
    out.write(bits);
    out.writeInt(failed);
    out.writeInt(timed);
    out.writeLong(timedMillis);
    out.writeInt(next);
    out.writeInt(underWay);
    out.writeInt(setbacks.size());
    for (Map.Entry<Integer, Setbacks> task : setbacks.entrySet()) {
      out.writeInt(task.getKey());
      out.writeByte(task.getValue().nodeLosses());
      out.writeInt(task.getValue().excused());
    }
  }

  void restore(DataInputStream in) throws IOException {
    settled = BitSet.valueOf(in.readNBytes(in.readInt()));
    settledCount = settled.cardinality();
    failed = in.readInt();
    timed = in.readInt();
    timedMillis = in.readLong();
    next = in.readInt();
    underWay = in.readInt();
    for (int left = in.readInt(); left > 0; left--) {
      setbacks.put(in.readInt(), new Setbacks(in.readUnsignedByte(), in.readInt()));
    }
  }

  private boolean earnsRerun(Task task, Exit exit) {
    Setbacks before = setbacks.getOrDefault(task.index(), Setbacks.NONE);
    // The ResourceManager bounds how many failed launches it excuses.
    if (exit.cause() == ExitCause.PREEMPTED || exit.excused()) {
      setbacks.put(task.index(), new Setbacks(before.nodeLosses(), before.excused() + 1));
      return true;
    }
    if (exit.isClustersDoing()) {
      setbacks.put(task.index(), new Setbacks(before.nodeLosses() + 1, before.excused()));
      return before.nodeLosses() < MAX_NODE_LOSSES;
    }
    return spec.rules().retries(exit)
        && task.attempt() - before.nodeLosses() - before.excused() <= spec.retries();
  }
}
