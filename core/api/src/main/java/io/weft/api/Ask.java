package io.weft.api;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A master's request for containers. An ask never changes, and only the ResourceManager counts how
 * many of its containers are still to be granted. Sending an ask with the same key twice therefore
 * grants its containers only once.
 *
 * @param key identifies the ask for as long as the app lives, even after its master restarts
 * @param count how many containers are wanted
 * @param resources the size of each container
 * @param priority among the asks of one app, the higher priority goes first
 * @param launch what runs in each container, or null if the master chooses after each grant.
 *     Containers that serve requests are spread over nodes and racks.
 * @param firstTask the first container's task; the other containers take the following indexes
 * @param placement where the containers may run
 * @param notBeforeMillis the time before which nothing is granted or reserved for the ask, or null.
 *     It uses the same clock as {@link Container#endedAtMillis}.
 */
public record Ask(
    String key,
    int count,
    Resources resources,
    int priority,
    @Nullable Launch launch,
    Task firstTask,
    Placement placement,
    @Nullable Long notBeforeMillis) {
  public static final int MAX_COUNT = 100_000;
  static final int MAX_KEY_LENGTH = 128;

  public Ask {
    Checks.singleLine("an ask's key", key, MAX_KEY_LENGTH);
    Checks.range(
        "an ask's count", count, 1, Math.min(MAX_COUNT, firstTask.count() - firstTask.index()));
    Checks.containerSize(resources);
    placement.check(count);
    if (launch != null) {
      launch.checkFits(resources);
    }
  }

  /** Creates an ask that may be granted at once. */
  public Ask(
      String key,
      int count,
      Resources resources,
      int priority,
      @Nullable Launch launch,
      Task firstTask,
      Placement placement) {
    this(key, count, resources, priority, launch, firstTask, placement, null);
  }

  /** Asks for a group of {@code count} tasks that is named {@code key}. */
  public static Ask of(String key, int count, Resources resources, Launch launch) {
    return new Ask(
        key, count, resources, 0, launch, new Task(key, 0, count, 1), Placement.ANYWHERE);
  }

  /**
   * Asks for containers without a launch. The master is told of each grant, and then chooses what
   * runs in that container.
   */
  public static Ask of(String key, int count, Resources resources) {
    return new Ask(key, count, resources, 0, null, new Task(key, 0, count, 1), Placement.ANYWHERE);
  }

  /** Sets the first task, for containers that run a part of a larger group or a later attempt. */
  public Ask withFirstTask(Task first) {
    return new Ask(key, count, resources, priority, launch, first, placement, notBeforeMillis);
  }

  /** Sets what runs in each container. With null, the master chooses after each grant. */
  public Ask withLaunch(@Nullable Launch newLaunch) {
    return new Ask(
        key, count, resources, priority, newLaunch, firstTask, placement, notBeforeMillis);
  }

  public Ask withPriority(int newPriority) {
    return new Ask(
        key, count, resources, newPriority, launch, firstTask, placement, notBeforeMillis);
  }

  public Ask withPlacement(Placement newPlacement) {
    return new Ask(
        key, count, resources, priority, launch, firstTask, newPlacement, notBeforeMillis);
  }

  /** Delays the grant until {@code pause} after the given container ended, as before a retry. */
  public Ask withPauseAfter(Container ended, Duration pause) {
    long endMillis = requireNonNull(ended.endedAtMillis(), "the container has not ended");
    Long dueMillis = pause.isZero() ? null : endMillis + pause.toMillis();
    return new Ask(key, count, resources, priority, launch, firstTask, placement, dueMillis);
  }

  /** Returns the task of this ask's {@code n}th container, counting from 0. */
  public Task task(int n) {
    return new Task(
        firstTask.name(),
        firstTask.index() + n,
        firstTask.count(),
        firstTask.attempt(),
        firstTask.version());
  }
}
