package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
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
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A group whose tasks each run, fail and run again by themselves. */
final class TaskGroup implements Group {
  /** Reruns go first, so that a task's result is soon known and few tasks are ever half done. */
  static final int RERUN_PRIORITY = 1;

  /** The most nodes that a placement can avoid. */
  private static final int MAX_AVOIDED = 100;

  private static final double DONE_BEFORE_COPIES = 0.75;
  private static final double STRAGGLER_FACTOR = 1.5;
  private static final long MIN_STRAGGLER_MILLIS = 1000;

  private final TaskSpec spec;

  /** The interruptions of the unfinished tasks, by index. */
  private final Map<Integer, Interruptions> interruptions = new TreeMap<>();

  /** The tasks that have succeeded or failed for good. */
  private BitSet settled;

  private int settledCount;
  private int failed;
  private int timed;
  private long timedMillis;

  /** The tasks below this index have been asked for, or were inherited. */
  private int next;

  private int underWay;

  TaskGroup(TaskSpec spec, BitSet inherited) {
    this.spec = spec;
    this.settled = inherited;
    this.settledCount = inherited.cardinality();
  }

  @Override
  public TaskSpec spec() {
    return spec;
  }

  @Override
  public int failed() {
    return failed;
  }

  @Override
  public int unsettled() {
    return spec.count() - settledCount;
  }

  @Override
  public boolean isUnderWay() {
    return unsettled() > 0;
  }

  BitSet settled() {
    return (BitSet) settled.clone();
  }

  boolean isSettled(Task task) {
    return settled.get(task.index());
  }

  /**
   * Asks for as many more tasks as {@code maxParallel} allows, with one ask for each run of
   * consecutive indexes.
   */
  @Override
  public List<Ask> release() {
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

  /** A copy that fails changes nothing. */
  @Override
  public ExitResult ended(Container container) {
    Task task = requireNonNull(container.task());
    Exit exit = requireNonNull(container.exit());
    if (isSettled(task) || (isCopy(container) && !exit.succeeded())) {
      return ExitResult.NONE;
    }
    if (exit.succeeded()) {
      timed++;
      // The wait for an image and for files says nothing of how long a task runs.
      long ranMillis = exit.usage().runMillis();
      timedMillis +=
          ranMillis > 0
              ? ranMillis
              : requireNonNull(container.endedAtMillis()) - container.grantedAtMillis();
      settle(task);
      return ExitResult.NONE;
    }
    Ask rerun = rerunAfter(container, task, exit);
    if (rerun != null) {
      return new ExitResult(rerun, null);
    }
    failed++;
    settle(task);
    return new ExitResult(null, Failure.of(container));
  }

  /** A placement that also avoids the node where an attempt has failed. */
  static Placement avoiding(String node, Placement placement) {
    return placement.avoiding(
        Stream.concat(Stream.of(node), placement.avoid().stream())
            .limit(MAX_AVOIDED)
            .toArray(String[]::new));
  }

  /** A straggler takes much longer than the mean of the tasks that have succeeded. */
  boolean isStraggler(long runningMillis) {
    return spec.rules().speculate()
        && timed > 0
        && settledCount >= Math.floor(DONE_BEFORE_COPIES * spec.count())
        && runningMillis > Math.max(MIN_STRAGGLER_MILLIS, STRAGGLER_FACTOR * timedMillis / timed);
  }

  /** The ask for a straggler's copy. The copy waits behind all other asks of the app. */
  Ask copyOf(Container straggler) {
    Task task = requireNonNull(straggler.task());
    return new Ask(
        copyKey(task),
        1,
        spec.resources(),
        -1,
        spec.launch(),
        task.nextAttempt(),
        avoiding(straggler.node(), spec.placement()));
  }

  /** A task has at most one copy. */
  static String copyKey(Task task) {
    return keyPrefix(task) + "copy";
  }

  /** How the keys of the asks for a task's copy and its reruns begin. */
  static String keyPrefix(Task task) {
    return task.name() + "/" + task.index() + "/";
  }

  static boolean isCopy(Container container) {
    return copyKey(requireNonNull(container.task())).equals(container.ask());
  }

  @Override
  public void save(DataOutputStream out) throws IOException {
    byte[] bits = settled.toByteArray();
    out.writeInt(bits.length);
    out.write(bits);
    out.writeInt(failed);
    out.writeInt(timed);
    out.writeLong(timedMillis);
    out.writeInt(next);
    out.writeInt(underWay);
    out.writeInt(interruptions.size());
    for (Map.Entry<Integer, Interruptions> task : interruptions.entrySet()) {
      out.writeInt(task.getKey());
      task.getValue().save(out);
    }
  }

  @Override
  public void restore(DataInputStream in, int version) throws IOException {
    settled = BitSet.valueOf(in.readNBytes(in.readInt()));
    settledCount = settled.cardinality();
    failed = in.readInt();
    timed = in.readInt();
    timedMillis = in.readLong();
    next = in.readInt();
    underWay = in.readInt();
    for (int left = in.readInt(); left > 0; left--) {
      interruptions.put(in.readInt(), Interruptions.read(in));
    }
  }

  private @Nullable Ask rerunAfter(Container ended, Task task, Exit exit) {
    Interruptions before = interruptions.getOrDefault(task.index(), Interruptions.NONE);
    Task next = task.nextAttempt();
    Placement elsewhere =
        exit.cause().isClustersDoing()
            ? spec.placement()
            : avoiding(ended.node(), spec.placement());
    Ask rerun =
        new Ask(
            keyPrefix(next) + next.attempt(),
            1,
            spec.resources(),
            RERUN_PRIORITY,
            spec.launch(),
            next,
            elsewhere);
    if (exit.isClustersDoing()) {
      Interruptions after = before.plus(exit);
      interruptions.put(task.index(), after);
      return after.areTooMany() ? null : rerun;
    }
    return before.allowRetry(spec, task.attempt(), exit)
        ? rerun.withPauseAfter(ended, spec.rules().pauseBefore(before.retryAfter(task.attempt())))
        : null;
  }

  private void settle(Task task) {
    settled.set(task.index());
    settledCount++;
    underWay--;
    interruptions.remove(task.index());
  }
}
