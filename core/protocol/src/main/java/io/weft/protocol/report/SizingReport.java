package io.weft.protocol.report;

import org.jspecify.annotations.Nullable;

/**
 * What the tasks of a group were given, what they used, and which size would suit them better.
 *
 * @param peakMemoryBytes the most that any task used, without the page cache
 * @param usedCpus the highest mean of any task, or null if all were too short to tell
 * @param suggestedMemoryBytes null if the size is about right, or if there is too little evidence
 * @param suggestedCpus likewise
 */
public record SizingReport(
    long memoryBytes,
    long peakMemoryBytes,
    double cpus,
    @Nullable Double usedCpus,
    @Nullable Long suggestedMemoryBytes,
    @Nullable Double suggestedCpus) {}
