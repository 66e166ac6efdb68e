package io.weft.api;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * How the batch master runs a group.
 *
 * @param maxParallel how many of its tasks may be under way at once
 * @param maxFailures how many may fail for good before the app ends; 0 fails fast
 * @param retryOn the causes, such as {@code timed-out}, and the exit codes that earn a retry, or
 *     none for all
 * @param speculate whether a straggler gets a copy on another node
 */
public record TaskRules(int maxParallel, int maxFailures, List<String> retryOn, boolean speculate) {
  public static final TaskRules DEFAULT =
      new TaskRules(Ask.MAX_COUNT, Ask.MAX_COUNT, List.of(), false);

  public TaskRules {
    Checks.range("maxParallel", maxParallel, 1, Ask.MAX_COUNT);
    Checks.range("maxFailures", maxFailures, 0, Ask.MAX_COUNT);
    retryOn = retryOn.stream().map(TaskRules::causeOrCode).distinct().toList();
  }

  public boolean retries(Exit exit) {
    return retryOn.isEmpty()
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
