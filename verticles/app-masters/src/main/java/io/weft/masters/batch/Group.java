package io.weft.masters.batch;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.TaskSpec;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The progress of one group of a spec: tasks that each run by themselves, or a gang. */
sealed interface Group permits TaskGroup, Gang {
  /**
   * What follows from an exit.
   *
   * @param rerun the ask for the next attempt
   * @param failure how a task has failed for good
   */
  record ExitResult(@Nullable Ask rerun, @Nullable Failure failure) {
    static final ExitResult NONE = new ExitResult(null, null);
  }

  TaskSpec spec();

  /** How many of the group's tasks have failed for good. */
  int failed();

  /** How many of the group's tasks have neither succeeded nor failed for good. */
  int unsettled();

  /** Whether any task of the group may still run. */
  boolean isUnderWay();

  default boolean hasSucceeded() {
    return unsettled() == 0 && failed() == 0;
  }

  /** Returns the asks for the tasks that may start now and have not been asked for. */
  List<Ask> release();

  ExitResult ended(Container container);

  void save(DataOutputStream out) throws IOException;

  void restore(DataInputStream in, int version) throws IOException;
}
