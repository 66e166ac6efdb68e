package io.weft.protocol.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of one group of a job's spec.
 *
 * @param task the group's name
 * @param gang whether its tasks start and run again together
 * @param skipped whether the group has no task in this app, and will get none, because of how the
 *     groups before it ended
 * @param failed how many of its tasks have not succeeded, and have failed in their latest attempt
 * @param firstFailed the first {@value #MAX_NAMED} of those attempts, in the order of their ends
 * @param sizing what its tasks used, once the app has ended; null if nothing was measured
 */
public record GroupReport(
    String task,
    boolean gang,
    boolean skipped,
    int failed,
    List<ContainerReport> firstFailed,
    @Nullable SizingReport sizing) {
  public static final int MAX_NAMED = 5;
}
