package io.weft.api;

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
 * @param retryDelay the pause before each retry, or null for the growing pauses of {@link
 *     #pauseBefore}
 */
public record TaskRules(
    int maxParallel,
    int maxFailures,
    List<String> retryOn,
    boolean speculate,
    @Nullable Duration retryDelay) {

  private static final Duration MIN_BACKOFF = Duration.ofSeconds(1);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);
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
  }

  /** Creates rules without a {@code retryDelay}, so the pauses between retries grow. */
  public TaskRules(int maxParallel, int maxFailures, List<String> retryOn, boolean speculate) {
    this(maxParallel, maxFailures, retryOn, speculate, null);
  }

  public TaskRules withRetryDelay(@Nullable Duration pause) {
    return new TaskRules(maxParallel, maxFailures, retryOn, speculate, pause);
  }

  /**
   * Returns how long a task waits before a retry; the first retry is number 1. Without a {@code
   * retryDelay}, the first retry follows at once and the second after one second. Each further
   * pause is twice as long, up to a minute.
   */
  public Duration pauseBefore(int retry) {
    if (retryDelay != null) {
      return retryDelay;
    }
    if (retry <= 1) {
      return Duration.ZERO;
    }
    Duration doubled = MIN_BACKOFF.multipliedBy(1L << Math.min(retry - 2, Integer.SIZE));
    return doubled.compareTo(MAX_BACKOFF) < 0 ? doubled : MAX_BACKOFF;
  }

  /**
   * Whether a task that ended with this exit may be retried. {@link ExitCause#OUTPUT_REFUSED} is
   * retried only if {@code retryOn} names it, because the same outputs would be refused again.
   */
  public boolean retries(Exit exit) {
    return (retryOn.isEmpty() && exit.cause() != ExitCause.OUTPUT_REFUSED)
        || retryOn.contains(exit.cause().toString())
        || (exit.cause() == ExitCause.EXITED && retryOn.contains(Integer.toString(exit.code())));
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
