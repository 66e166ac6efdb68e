package io.weft.protocol.report;

import io.weft.api.ExitCause;

/**
 * A summary of one group's attempts that ended by the same cause.
 *
 * @param task the group's name
 * @param message the message of the first of these attempts to end
 * @param peakMemoryBytes the most memory that any of them used
 * @param memoryBytes the largest memory limit that any of them had
 */
public record FailureReport(
    String task,
    ExitCause cause,
    long count,
    String message,
    long peakMemoryBytes,
    long memoryBytes) {}
