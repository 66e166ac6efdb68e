package io.weft.api.scheduler;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Decides where apps wait, who goes first and how much each may hold. The engine does the rest.
 *
 * <p>Queues form a tree, and are named by their paths, such as {@code root.eng.etl}. One that is
 * not declared exists while it holds an app. That includes those of an earlier file, so expect any
 * path.
 *
 * <p>It is called on the engine's thread, so it must be quick, and it must give the same answer to
 * the same question. If it throws, only that decision fails.
 */
public interface SchedulingPolicy {
  /** The queues that exist without any app. Their ancestors are implied. */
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
   * Checks that a queue takes an app that is new or is being moved.
   *
   * @throws Refusal with the reason, if it does not
   */
  default void admit(Submission submission, String queue) {}

  /** The priority that an app gets in a queue, for the one that its owner asks for. */
  default int priority(String queue, OptionalInt requested) {
    return requested.orElse(0);
  }

  /**
   * The size that a container gets in a queue.
   *
   * @throws Refusal with the reason, if the queue takes none like it
   */
  default Resources round(String queue, Resources size) {
    return size;
  }

  /** Ranks an app among those of its queue. The engine keeps the answer until the app changes. */
  Rank rank(AppInfo app);

  /** Ranks a queue among its siblings. The engine keeps the answer until the queue changes. */
  default Rank rank(QueueInfo queue) {
    return Rank.of();
  }

  /**
   * A queue's limits and entitlements. The engine asks again, parents first, when the cluster's
   * size or the queue's siblings change.
   */
  default QueueRules rules(QueueInfo queue) {
    return QueueRules.DEFAULT;
  }

  /**
   * A user who holds more than this in a queue gets no more there. So the last container or gang
   * may cross it.
   *
   * @param promised what preemption is about to add to the user's part, for a limit that moves with
   *     that
   */
  default Optional<Resources> userLimit(QueueInfo queue, String user, Resources promised) {
    return Optional.empty();
  }

  /** How many of a user's apps may run at once, in all queues. The others wait. */
  default int maxRunningApps(String user) {
    return Integer.MAX_VALUE;
  }

  /** Asked once. */
  default Tuning tuning() {
    return Tuning.DEFAULT;
  }
}
