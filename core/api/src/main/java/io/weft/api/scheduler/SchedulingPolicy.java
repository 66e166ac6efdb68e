package io.weft.api.scheduler;

/**
 * Decides who goes first. It is called on the engine's thread, so it must be quick, and it must
 * give the same answer to the same question. If it throws, that one app is refused or fails.
 */
public interface SchedulingPolicy {
  /**
   * Admits an app.
   *
   * @return the app's queue
   * @throws Refusal with the reason, to turn the app down
   */
  String admit(Submission submission);

  /** Ranks a waiting app. The engine keeps the answer until the app changes. */
  Rank rank(AppInfo app);

  /**
   * The fraction of the cluster that masters may hold, so that they leave room for their workers.
   * One master may always start, however large.
   */
  default double masterShare() {
    return 0.25;
  }
}
