package io.weft.api;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the batch master runs a group of tasks.
 *
 * @param maxParallel how many of the tasks may be under way at once
 * @param maxFailures how many tasks may fail for good before the app ends; with 0, the first such
 *     failure ends it
 * @param retryOn the causes, such as {@code timed-out}, and the exit codes after which a task is
 *     retried. If the list is empty, any failure is retried; see {@link #retries} for the
 *     exception.
 * @param speculate whether a task that is much slower than the others gets a second copy on another
 *     node
 * @param retryDelay the pause before the first retry, or null for none; see {@link #pauseBefore}
 * @param when after what the group runs
 */
public record TaskRules(
    int maxParallel,
    int maxFailures,
    List<String> retryOn,
    boolean speculate,
    @Nullable Duration retryDelay,
    When when) {

  private static final Duration MIN_BACKOFF = Duration.ofSeconds(1);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);
  private static final int MAX_DELAY_GROWTH = 10;
  private static final Duration MAX_RETRY_DELAY = Duration.ofDays(7);

  public static final TaskRules DEFAULT =
      new TaskRules(Ask.MAX_COUNT, Ask.MAX_COUNT, List.of(), false);

  public TaskRules {
    Checks.range("maxParallel", maxParallel, 1, Ask.MAX_COUNT);
    Checks.range("maxFailures", maxFailures, 0, Ask.MAX_COUNT);
    retryOn = retryOn.stream().map(TaskRules::causeOrCode).distinct().toList();
    Checks.require(
        retryDelay == null
            || (!retryDelay.isNegative() && retryDelay.compareTo(MAX_RETRY_DELAY) <= 0),
        "retryDelay must be from 0s to " + MAX_RETRY_DELAY.toDays() + "d");
    when = requireNonNullElse(when, When.SUCCEEDED); // Release 0.1.0 stored none.
  }

  /** Creates rules without a {@code retryDelay}, for a group that runs only after successes. */
  public TaskRules(int maxParallel, int maxFailures, List<String> retryOn, boolean speculate) {
    this(maxParallel, maxFailures, retryOn, speculate, null, When.SUCCEEDED);
  }

  public TaskRules withRetryDelay(@Nullable Duration pause) {
    return new TaskRules(maxParallel, maxFailures, retryOn, speculate, pause, when);
  }

  public TaskRules withWhen(When condition) {
    return new TaskRules(maxParallel, maxFailures, retryOn, speculate, retryDelay, condition);
  }

  /**
   * Returns how long a task waits before a retry; the first retry is number 1. The pauses double
   * from {@code retryDelay} up to ten times that. Without a {@code retryDelay}, the first retry
   * follows at once, and the further pauses double from a second up to a minute.
   */
  public Duration pauseBefore(int retry) {
    if (retryDelay != null) {
      return doubled(retryDelay, retry - 1, retryDelay.multipliedBy(MAX_DELAY_GROWTH));
    }
    return retry <= 1 ? Duration.ZERO : doubled(MIN_BACKOFF, retry - 2, MAX_BACKOFF);
  }

  /**
   * Whether a task that ended with this exit may be retried. {@link ExitCause#OUTPUT_REFUSED} and
   * {@link ExitCause#INPUT_LOST} are retried only if {@code retryOn} names them, because the next
   * attempt would end in the same way.
   */
  public boolean retries(Exit exit) {
    boolean wouldRecur =
        exit.cause() == ExitCause.OUTPUT_REFUSED
            || exit.cause() == ExitCause.INPUT_LOST
            || exit.isImageRefused();
    return (retryOn.isEmpty() && !wouldRecur)
        || retryOn.contains(exit.cause().toString())
        || (exit.cause() == ExitCause.EXITED && retryOn.contains(Integer.toString(exit.code())));
  }

  private static Duration doubled(Duration first, int times, Duration max) {
    Duration doubled = first.multipliedBy(1L << Math.min(Math.max(0, times), Integer.SIZE));
    return doubled.compareTo(max) < 0 ? doubled : max;
  }

  private static String causeOrCode(String written) {
    String text = written.strip().toLowerCase(Locale.ROOT).replace('_', '-');
    List<String> causes =
        Stream.of(ExitCause.values())
            .filter(cause -> !cause.isClustersDoing())
            .map(ExitCause::toString)
            .toList();
    Checks.require(
        causes.contains(text) || (text.matches("[1-9]\\d{0,2}") && Integer.parseInt(text) <= 255),
        "'" + written + "' is neither an exit code nor one of " + causes);
    return text;
  }
}
