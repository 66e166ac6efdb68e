package io.weft.masters.batch;

import io.weft.api.Ask;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The progress of one group of like tasks. Each exit arrives once, so counts are enough. */
final class TaskGroup {
  /** Stops a task that takes its node down from doing so to the whole cluster. */
  private static final int MAX_NODE_LOSSES = 10;

  /** Reruns go first, so that a task's fate is soon known and few are ever half-way. */
  private static final int RERUN_PRIORITY = 1;

  private final TaskSpec spec;

  /** The attempts of one task that the cluster ended, and that use no retry. */
  private record Setbacks(int nodeLosses, int preemptions) {
    static final Setbacks NONE = new Setbacks(0, 0);
  }

  /** By index, of the unfinished tasks. */
  private final Map<Integer, Setbacks> setbacks = new TreeMap<>();

  private int succeeded;
  private int failed;

  TaskGroup(TaskSpec spec) {
    this.spec = spec;
  }

  TaskSpec spec() {
    return spec;
  }

  int failed() {
    return failed;
  }

  boolean hasSucceeded() {
    return succeeded == spec.count();
  }

  boolean isDone() {
    return succeeded + failed == spec.count();
  }

  Ask firstAsk() {
    return Ask.of(spec.name(), spec.count(), spec.resources(), spec.launch())
        .withPlacement(spec.placement());
  }

  /** Returns the ask that runs the task again, unless it has succeeded or failed for good. */
  Optional<Ask> taskEnded(Task task, Exit exit) {
    if (exit.succeeded()) {
      succeeded++;
    } else if (earnsRerun(task, exit)) {
      Task next = task.nextAttempt();
      String key = next.name() + "/" + next.index() + "/" + next.attempt();
      return Optional.of(
          new Ask(
              key,
              1,
              spec.resources(),
              RERUN_PRIORITY,
              spec.launch(),
              next,
              spec.placement().withGang(false)));
    } else {
      failed++;
    }
    setbacks.remove(task.index());
    return Optional.empty();
  }

  void save(DataOutputStream out) throws IOException {
    out.writeInt(succeeded);
    out.writeInt(failed);
    out.writeInt(setbacks.size());
    for (Map.Entry<Integer, Setbacks> task : setbacks.entrySet()) {
      out.writeInt(task.getKey());
      out.writeByte(task.getValue().nodeLosses());
      out.writeInt(task.getValue().preemptions());
    }
  }

  void restore(DataInputStream in) throws IOException {
    succeeded = in.readInt();
    failed = in.readInt();
    for (int left = in.readInt(); left > 0; left--) {
      setbacks.put(in.readInt(), new Setbacks(in.readUnsignedByte(), in.readInt()));
    }
  }

  private boolean earnsRerun(Task task, Exit exit) {
    Setbacks before = setbacks.getOrDefault(task.index(), Setbacks.NONE);
    if (exit.cause() == ExitCause.PREEMPTED) {
      setbacks.put(task.index(), new Setbacks(before.nodeLosses(), before.preemptions() + 1));
      return true;
    }
    if (exit.cause().isClustersDoing()) {
      setbacks.put(task.index(), new Setbacks(before.nodeLosses() + 1, before.preemptions()));
      return before.nodeLosses() < MAX_NODE_LOSSES;
    }
    return task.attempt() - before.nodeLosses() - before.preemptions() <= spec.retries();
  }
}
