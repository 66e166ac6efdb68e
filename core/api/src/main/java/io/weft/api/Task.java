package io.weft.api;

/**
 * Which piece of an app's work a container does. Its process reads these as {@code WEFT_TASK},
 * {@code WEFT_INDEX}, {@code WEFT_COUNT}, {@code WEFT_ATTEMPT} and, in a service, {@code
 * WEFT_VERSION}.
 *
 * @param name the group of like tasks
 * @param index the position in the group, from 0
 * @param count the size of the group
 * @param attempt which run of this task it is, from 1
 * @param version which of the app's versions it runs, from 1
 */
public record Task(String name, int index, int count, int attempt, int version) {
  public Task {
    Checks.label("a task's name", name, Ask.MAX_KEY_LENGTH);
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
