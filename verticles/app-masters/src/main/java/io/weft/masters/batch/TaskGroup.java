package io.weft.masters.batch;

import io.weft.api.Ask;
import io.weft.api.Exit;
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

  /**
   * By index, how often each unfinished task was lost or drained with its node. Those attempts use
   * no retry.
   */
  private final Map<Integer, Integer> nodeLosses = new TreeMap<>();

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
    return Ask.of(spec.name(), spec.count(), spec.resources(), spec.launch());
  }

  /** Returns the ask that runs the task again, unless it has succeeded or failed for good. */
  Optional<Ask> taskEnded(Task task, Exit exit) {
    if (exit.succeeded()) {
      succeeded++;
    } else if (earnsRerun(task, exit)) {
      Task next = task.nextAttempt();
      String key = next.name() + "/" + next.index() + "/" + next.attempt();
      return Optional.of(new Ask(key, 1, spec.resources(), RERUN_PRIORITY, spec.launch(), next));
    } else {
      failed++;
    }
    nodeLosses.remove(task.index());
    return Optional.empty();
  }

  void save(DataOutputStream out) throws IOException {
    out.writeInt(succeeded);
    out.writeInt(failed);
    out.writeInt(nodeLosses.size());
    for (Map.Entry<Integer, Integer> losses : nodeLosses.entrySet()) {
      out.writeInt(losses.getKey());
      out.writeByte(losses.getValue());
    }
  }

  void restore(DataInputStream in) throws IOException {
    succeeded = in.readInt();
    failed = in.readInt();
    for (int left = in.readInt(); left > 0; left--) {
      nodeLosses.put(in.readInt(), in.readUnsignedByte());
    }
  }

  private boolean earnsRerun(Task task, Exit exit) {
    if (exit.cause().isNodesDoing()) {
      return nodeLosses.merge(task.index(), 1, Integer::sum) <= MAX_NODE_LOSSES;
    }
    int failures = task.attempt() - nodeLosses.getOrDefault(task.index(), 0);
    return failures <= spec.retries();
  }
}
