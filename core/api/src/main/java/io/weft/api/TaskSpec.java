package io.weft.api;

import java.util.List;
import java.util.stream.Stream;

/**
 * A group of identical tasks in a batch app.
 *
 * @param name the group's name
 * @param launch what each task runs
 * @param count how many tasks the group has
 * @param resources the size of each task
 * @param retries how often a task that fails is run again; losing its node does not count as a
 *     failure
 * @param after the groups that must succeed before this group starts, or only end if its rules have
 *     another {@link When}. The groups that its inputs come from are added automatically.
 * @param placement where the tasks may run
 * @param rules the limits on parallel tasks and on failures, and which failures are retried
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
    Checks.containerSize(resources);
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

  /** Creates a group whose tasks may run on any node, all at once, and are not retried. */
  public static TaskSpec of(String name, int count, Resources resources, Launch launch) {
    return new TaskSpec(
        name, launch, count, resources, 0, List.of(), Placement.ANYWHERE, TaskRules.DEFAULT);
  }

  public TaskSpec withLaunch(Launch newLaunch) {
    return new TaskSpec(name, newLaunch, count, resources, retries, after, placement, rules);
  }

  public TaskSpec withRetries(int newRetries) {
    return new TaskSpec(name, launch, count, resources, newRetries, after, placement, rules);
  }

  public TaskSpec withAfter(String... groups) {
    return new TaskSpec(name, launch, count, resources, retries, List.of(groups), placement, rules);
  }

  public TaskSpec withPlacement(Placement newPlacement) {
    return new TaskSpec(name, launch, count, resources, retries, after, newPlacement, rules);
  }

  public TaskSpec withRules(TaskRules newRules) {
    return new TaskSpec(name, launch, count, resources, retries, after, placement, newRules);
  }
}
