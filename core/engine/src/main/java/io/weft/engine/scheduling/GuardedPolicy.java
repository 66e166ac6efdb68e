package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.QueueRules;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.api.scheduler.Tuning;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a scheduler plugin's policy, so that a failure of the plugin spoils one decision and never
 * stops the engine.
 */
public final class GuardedPolicy {
  private static final String NO_ANSWER = "it gave no answer";
  private static final int MAX_QUEUES = 10_000;
  private static final int MAX_PATH_LENGTH = 512;

  /** The apps that the policy failed to rank, each with the failure's message. */
  private final NavigableMap<AppId, String> failedApps = new TreeMap<>();

  private final SchedulingPolicy policy;
  private final List<String> queues;
  private final Tuning tuning;
  private @Nullable String fault;

  /** Throws a {@link Refusal} if the policy fails to give its tuning or a valid list of queues. */
  public GuardedPolicy(SchedulingPolicy policy) {
    this.policy = policy;
    this.tuning = orRefuse("give its tuning", policy::tuning);
    this.queues = orRefuse("list its queues", () -> List.copyOf(policy.queues()));
    if (queues.size() > MAX_QUEUES) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "a cluster has at most " + MAX_QUEUES + " queues, not " + queues.size());
    }
    queues.forEach(GuardedPolicy::checked);
  }

  private GuardedPolicy(GuardedPolicy checked) {
    this.policy = checked.policy;
    this.tuning = checked.tuning;
    this.queues = checked.queues;
  }

  /** The same policy, with no failures on its record. */
  public GuardedPolicy anew() {
    return new GuardedPolicy(this);
  }

  /** Returns what a plugin answers, and turns any failure of it into a refusal. */
  public static <T> T orRefuse(String purpose, Supplier<T> call) {
    try {
      return requireNonNull(call.get(), NO_ANSWER);
    } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
      throw refusalFor(purpose, e);
    }
  }

  public List<String> queues() {
    return queues;
  }

  public String place(Submission submission) {
    return checked(orRefuse("place the app", () -> policy.place(submission)));
  }

  public void admit(Submission submission, String queue) {
    orRefuse(
        "admit the app",
        () -> {
          policy.admit(submission, queue);
          return queue;
        });
  }

  public int priority(String queue, @Nullable Integer requested) {
    return orRefuse(
        "give a priority",
        () ->
            policy.priority(
                queue, requested == null ? OptionalInt.empty() : OptionalInt.of(requested)));
  }

  public Resources round(String queue, Resources size) {
    Resources rounded = orRefuse("round a size", () -> policy.round(queue, size));
    // A smaller size would let a task run out of memory, or overbook its node.
    if (!size.withoutCpus().fitsIn(rounded) || rounded.milliCpus() <= 0) {
      throw Refusal.failed("the scheduler plugin rounded " + size + " down to " + rounded);
    }
    return rounded;
  }

  /** The last failure that concerned no single app. The root queue's report shows it. */
  Optional<String> fault() {
    return Optional.ofNullable(fault);
  }

  Tuning tuning() {
    return tuning;
  }

  /** An amount without the resources that the policy ignores. */
  public Resources counted(Resources amount) {
    return tuning.countsCpus() ? amount : amount.withoutCpus();
  }

  /**
   * Every grant asks for ranks, so both {@code rank} methods avoid {@link #orRefuse}, whose lambda
   * the JVM cannot inline here.
   */
  Rank rank(AppInfo app) {
    try {
      return requireNonNull(policy.rank(app), NO_ANSWER);
    } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
      failedApps.put(app.id(), refusalFor("rank it", e).getMessage());
      return Schedulable.LAST;
    }
  }

  Map.@Nullable Entry<AppId, String> nextFailedApp() {
    return failedApps.pollFirstEntry();
  }

  Rank rank(QueueInfo queue) {
    try {
      return requireNonNull(policy.rank(queue), NO_ANSWER);
    } catch (RuntimeException | LinkageError | AssertionError | StackOverflowError e) {
      fault = refusalFor("rank a queue", e).getMessage();
      return Schedulable.LAST;
    }
  }

  QueueRules rules(QueueInfo queue) {
    return orElse("give a queue's rules", () -> policy.rules(queue), queue.rules());
  }

  @Nullable Resources userLimit(QueueInfo queue, String user, Resources promised) {
    return orElse(
            "give a user's limit",
            () -> policy.userLimit(queue, user, promised),
            Optional.<Resources>empty())
        .orElse(null);
  }

  int maxRunningApps(String user) {
    return orElse(
        "give a user's limit on apps", () -> policy.maxRunningApps(user), Integer.MAX_VALUE);
  }

  private <T> T orElse(String purpose, Supplier<T> call, T fallback) {
    try {
      return orRefuse(purpose, call);
    } catch (Refusal failure) {
      fault = failure.getMessage();
      return fallback;
    }
  }

  private static Refusal refusalFor(String purpose, Throwable failure) {
    return failure instanceof Refusal refusal
        ? refusal
        : Refusal.failed("the scheduler plugin failed to " + purpose + ": " + failure);
  }

  private static String checked(String path) {
    if (!path.equals(QueuePaths.fromRoot(path))
        || !QueuePaths.isWellFormed(path)
        || path.chars().anyMatch(Character::isISOControl)) {
      throw Refusal.invalid("'" + path + "' is not the path of a queue, such as root.etl");
    }
    if (path.length() > MAX_PATH_LENGTH
        || QueuePaths.upwards(path).count() > QueuePaths.MAX_DEPTH) {
      throw Refusal.invalid(
          "a queue's path has at most "
              + QueuePaths.MAX_DEPTH
              + " parts and "
              + MAX_PATH_LENGTH
              + " characters");
    }
    return path;
  }
}
