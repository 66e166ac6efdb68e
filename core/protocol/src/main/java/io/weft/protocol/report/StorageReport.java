package io.weft.protocol.report;

import io.weft.api.AppId;
import io.weft.api.AppState;
import java.util.List;

/**
 * What one user holds on each ResourceManager's disk.
 *
 * @param bytes the sum of the uploads, outputs and logs
 * @param outputBytes the outputs and the tasks' checkpoints
 * @param largestApps the few apps that hold the most, the largest first
 */
public record StorageReport(
    String user,
    long bytes,
    long quotaBytes,
    long uploadBytes,
    long outputBytes,
    long logBytes,
    List<OfApp> largestApps) {
  /** What one app holds. A file that several apps name counts for each of them. */
  public record OfApp(AppId id, String name, AppState state, long bytes) {}
}
