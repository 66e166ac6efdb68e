package io.weft.api;

import java.util.List;
import java.util.stream.Stream;

/**
 * A group of like tasks in a batch app.
 *
 * @param name the group's name
 * @param launch what each task runs
 * @param count how many tasks
 * @param resources the size of each
 * @param retries how often a task that fails is run again; losing its node is not a failure
 * @param after the groups that must succeed before this one starts, which include those of its
 *     inputs
 * @param placement where they may go
 * @param rules its caps, and which failures earn a retry
 */
public record TaskSpec(
    String name,
    Launch launch,
    int count,
    Resources resources,
    int retries,
    List<String> after,
    Placement placement,
    TaskRules rules) {
  public static final Resources DEFAULT_SIZE = Resources.of(256 * Sizes.MIB, 1);
  public static final int MAX_RETRIES = 100;

  public TaskSpec {
    Checks.identifier("a task's name", name);
    Checks.range("count", count, 1, Ask.MAX_COUNT);
    Checks.runnable(resources);
    Checks.range("retries", retries, 0, MAX_RETRIES);
    after =
        Stream.concat(after.stream(), launch.taskFiles().inputs().stream().map(Input::group))
            .distinct()
            .toList();
    placement.check(count);
    Checks.require(
        !placement.gang() || (rules.maxParallel() >= count && !rules.speculate()),
        "a gang starts whole, so it takes neither maxParallel nor speculate");
  }

  /** Its tasks may go anywhere, all at once, and are not retried. */
  public static TaskSpec of(String name, int count, Resources resources, Launch launch) {
    return new TaskSpec(
        name, launch, count, resources, 0, List.of(), Placement.ANYWHERE, TaskRules.DEFAULT);
  }

  public TaskSpec withRetries(int allowed) {
    return new TaskSpec(name, launch, count, resources, allowed, after, placement, rules);
  }

  public TaskSpec withAfter(String... groups) {
    return new TaskSpec(name, launch, count, resources, retries, List.of(groups), placement, rules);
  }

  public TaskSpec withPlacement(Placement where) {
    return new TaskSpec(name, launch, count, resources, retries, after, where, rules);
  }

  public TaskSpec withRules(TaskRules others) {
    return new TaskSpec(name, launch, count, resources, retries, after, placement, others);
  }
}
