package io.weft.masters.batch;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.TaskSpec;
import java.util.BitSet;
import java.util.List;

/** Makes the containers that a batch master is told of. All end at the same moment. */
final class Attempts {
  static final long END_MILLIS = 5000;
  static final Exit OK = exited(0);
  static final Exit STOPPED = Exit.of(ExitCause.KILLED, 137, "was killed");
  static final Exit LOST = Exit.of(ExitCause.NODE_LOST, 137, "was lost");
  static final Exit DRAINED = Exit.of(ExitCause.DRAINED, 137, "was drained");
  static final Exit PREEMPTED = Exit.of(ExitCause.PREEMPTED, 137, "was preempted");

  private Attempts() {}

  static BatchPlan plan(TaskSpec... groups) {
    return new BatchPlan(AppSpec.ofTasks("job", List.of(groups)), group -> new BitSet());
  }

  static Exit exited(int code) {
    return Exit.of(ExitCause.EXITED, code, "exited with code " + code);
  }

  /** An ask's {@code n}th container, on a node of its own. With no exit, it is live. */
  static Container container(Ask ask, int n, Exit exit) {
    return new Container(
        new ContainerId(ask.firstTask().attempt(), ask.task(n).index()),
        new AppId(1),
        "node" + ask.task(n).index(),
        ask.resources(),
        ask.key(),
        ask.task(n),
        1L,
        null,
        false,
        null,
        0,
        exit == null ? null : END_MILLIS,
        exit);
  }
}
