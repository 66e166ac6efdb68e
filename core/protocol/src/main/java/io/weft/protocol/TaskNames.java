package io.weft.protocol;

import io.weft.api.Task;
import org.jspecify.annotations.Nullable;

/** The names by which a user picks an app's tasks, for their logs or to enter one. */
public final class TaskNames {
  /** Stands for a container that has no task. */
  public static final String MASTER = "master";

  private TaskNames() {}

  /** Whether the name means this task, or the master if there is no task. */
  public static boolean means(String name, @Nullable Task task) {
    return task == null ? name.equals(MASTER) : means(name, task.name(), task.index());
  }

  /** A shell would expand {@code load[3]}, so {@code load/3} means the same. */
  public static boolean means(String name, String group, int index) {
    return name.equals(group)
        || name.equals(indexed(group, index))
        || name.equals(group + "/" + index);
  }

  public static String indexed(String group, int index) {
    return group + "[" + index + "]";
  }
}
