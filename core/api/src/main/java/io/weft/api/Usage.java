package io.weft.api;

/**
 * What a container uses.
 *
 * @param memoryBytes anonymous and shared memory; the page cache is left out, because the kernel
 *     can reclaim it
 * @param peakMemoryBytes the highest memory use so far
 * @param cpuMillis the cpu time of all the container's processes
 * @param stdoutBytes the length of its standard output
 * @param stderrBytes the length of its standard error
 */
public record Usage(
    long memoryBytes, long peakMemoryBytes, long cpuMillis, long stdoutBytes, long stderrBytes) {
  public static final Usage NONE = new Usage(0, 0, 0, 0, 0);
}
