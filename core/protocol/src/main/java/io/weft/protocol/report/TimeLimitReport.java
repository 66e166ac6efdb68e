package io.weft.protocol.report;

import org.jspecify.annotations.Nullable;

/**
 * The time limit that is in force for each run of a group's tasks.
 *
 * @param task the group's name
 * @param leftMillis how long the group's oldest live task may still run, or null if none lives. It
 *     is counted from the grant, so a task that waited for its files has that much longer.
 */
public record TimeLimitReport(String task, long limitMillis, @Nullable Long leftMillis) {}
