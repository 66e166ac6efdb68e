package io.weft.api.scheduler;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Decides which queue an app waits in, who is served first and how much each may hold. The engine
 * does the rest.
 *
 * <p>Queues form a tree, and are named by their paths, such as {@code root.eng.etl}. A queue that
 * is not declared exists for as long as it holds an app. Such a queue may remain from an earlier
 * queue file, so a policy must expect any path.
 *
 * <p>The engine calls the policy on its own thread, so every method must be quick. A method must
 * also give the same answer to the same question. If a method throws, only that one decision fails.
 */
public interface SchedulingPolicy {
  /**
   * The paths of the queues that exist even when they hold no app. Their ancestors need not be
   * listed.
   */
  default List<String> queues() {
    return List.of();
  }

  /**
   * Returns the path of a new app's queue.
   *
   * @throws Refusal with the reason, to turn the app down
   */
  String place(Submission submission);

  /**
   * Checks that a queue accepts an app that is new or is being moved.
   *
   * @throws Refusal with the reason, if the queue does not accept the app
   */
  default void admit(Submission submission, String queue) {}

  /**
   * Returns the priority that an app gets in a queue, given the priority that its owner requested.
   */
  default int priority(String queue, OptionalInt requested) {
    return requested.orElse(0);
  }

  /**
   * Returns the size that a container gets in a queue, given the size that was asked for.
   *
   * @throws Refusal with the reason, if the queue allows no such container
   */
  default Resources round(String queue, Resources size) {
    return size;
  }

  /** Ranks an app among the apps of its queue. The engine keeps the rank until the app changes. */
  Rank rank(AppInfo app);

  /** Ranks a queue among its siblings. The engine keeps the answer until the queue changes. */
  default Rank rank(QueueInfo queue) {
    return Rank.of();
  }

  /**
   * Returns a queue's limits and entitlements. The engine asks again, parents first, when the
   * cluster's size or the queue's siblings change.
   */
  default QueueRules rules(QueueInfo queue) {
    return QueueRules.DEFAULT;
  }

  /**
   * Returns a user's limit in a queue, or empty for no limit. A user who already holds more than
   * the limit gets no further container there, so the last container or gang may cross the limit.
   *
   * @param promised the resources that preemption is about to give the user. They matter if the
   *     limit depends on what is allocated.
   */
  default Optional<Resources> userLimit(QueueInfo queue, String user, Resources promised) {
    return Optional.empty();
  }

  /** How many of a user's apps may run at once, over all queues. Further apps wait. */
  default int maxRunningApps(String user) {
    return Integer.MAX_VALUE;
  }

  /** The settings for the whole cluster. The engine asks only once. */
  default Tuning tuning() {
    return Tuning.DEFAULT;
  }
}
