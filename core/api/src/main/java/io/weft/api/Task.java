package io.weft.api;

/**
 * Identifies the piece of an app's work that a container does. The process finds these values in
 * {@code WEFT_TASK}, {@code WEFT_INDEX}, {@code WEFT_COUNT}, {@code WEFT_ATTEMPT} and, in a
 * service, {@code WEFT_VERSION}.
 *
 * @param name the name of the task's group
 * @param index the task's position in the group, from 0
 * @param count the number of tasks in the group
 * @param attempt which run of the task this is, from 1
 * @param version which of the app's versions the task runs, from 1
 */
public record Task(String name, int index, int count, int attempt, int version) {
  public Task {
    Checks.singleLine("a task's name", name, Ask.MAX_KEY_LENGTH);
    Checks.range("a task's index", index, 0, count - 1L);
    Checks.range("a task's attempt", attempt, 1, Integer.MAX_VALUE);
  }

  public Task(String name, int index, int count, int attempt) {
    this(name, index, count, attempt, 1);
  }

  public Task nextAttempt() {
    return new Task(name, index, count, attempt + 1, version);
  }

  @Override
  public String toString() {
    return count == 1 ? name : name + "[" + index + "]";
  }
}
