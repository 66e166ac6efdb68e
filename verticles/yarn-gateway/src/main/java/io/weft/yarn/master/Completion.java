package io.weft.yarn.master;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Exit;
import org.apache.commons.lang3.StringUtils;

/**
 * A completed container, with the exit status that YARN would give. {@code attempt} is the
 * application attempt that the container was granted to.
 */
public record Completion(long number, int attempt, int status, String diagnostics) {
  public static final int ABORTED = -100;
  public static final int KILLED_BY_MASTER = -105;

  private static final int PREEMPTED = -102;
  private static final int OVER_MEMORY = -104;
  private static final int KILLED_BY_RESOURCE_MANAGER = -106;
  private static final int KILLED_AFTER_APP = -107;
  private static final int NEVER_RAN = -1000;
  private static final int MAX_DIAGNOSTICS = 300;

  /** For a container that the AM is not known to have stopped or released. */
  public static Completion of(Container ended) {
    return of(ended, ended.stopCause() == null ? KILLED_AFTER_APP : KILLED_BY_RESOURCE_MANAGER);
  }

  static Completion of(Container ended, int ifKilled) {
    Exit exit = requireNonNull(ended.exit());
    int status =
        switch (exit.cause()) {
          case EXITED, OUTPUT_REFUSED, OUT_OF_DISK, INPUT_LOST -> exit.code();
          case OUT_OF_MEMORY -> OVER_MEMORY;
          case PREEMPTED -> PREEMPTED;
          case KILLED, REPLACED, SCALED_DOWN -> ifKilled;
          case LAUNCH_FAILED -> exit.excused() ? ABORTED : NEVER_RAN;
          case TIMED_OUT, DRAINED, NODE_LOST -> ABORTED;
        };
    return new Completion(
        ended.id().number(),
        Asks.attemptOf(ended),
        status,
        StringUtils.abbreviate(ended.id() + " " + exit.message(), MAX_DIAGNOSTICS));
  }
}
