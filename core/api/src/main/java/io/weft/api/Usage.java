package io.weft.api;

/**
 * What a container uses.
 *
 * @param memoryBytes anonymous and shared memory; page cache is left out, as the kernel reclaims it
 * @param peakMemoryBytes the most memory so far
 * @param cpuMillis cpu time of all its processes
 * @param stdoutBytes the length of its standard output
 * @param stderrBytes the length of its standard error
 */
public record Usage(
    long memoryBytes, long peakMemoryBytes, long cpuMillis, long stdoutBytes, long stderrBytes) {
  public static final Usage NONE = new Usage(0, 0, 0, 0, 0);
}
