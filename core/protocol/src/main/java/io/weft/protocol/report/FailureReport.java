package io.weft.protocol.report;

import io.weft.api.ExitCause;

/**
 * The attempts of one group that ended by one cause: how many, the first one's message, and the
 * most memory that any used.
 */
public record FailureReport(
    String task,
    ExitCause cause,
    long count,
    String message,
    long peakMemoryBytes,
    long memoryBytes) {}
