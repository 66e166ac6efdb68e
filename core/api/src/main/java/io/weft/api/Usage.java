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
 * @param runMillis in an exit, how long the process ran, without the transfers of its files; 0 if
 *     that is not known
 */
public record Usage(
    long memoryBytes,
    long peakMemoryBytes,
    long cpuMillis,
    long stdoutBytes,
    long stderrBytes,
    long runMillis) {
  public static final Usage NONE = new Usage(0, 0, 0, 0, 0);

  /** Creates a usage without a run time. */
  public Usage(
      long memoryBytes, long peakMemoryBytes, long cpuMillis, long stdoutBytes, long stderrBytes) {
    this(memoryBytes, peakMemoryBytes, cpuMillis, stdoutBytes, stderrBytes, 0);
  }

  public Usage withRunMillis(long millis) {
    return new Usage(memoryBytes, peakMemoryBytes, cpuMillis, stdoutBytes, stderrBytes, millis);
  }
}
