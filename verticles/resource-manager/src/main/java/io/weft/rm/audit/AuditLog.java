package io.weft.rm.audit;

import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.cluster.host.DiskTask;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.AuditReport;
import io.weft.rm.settings.ResourceManagerSettings;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records the changes and refusals that this ResourceManager has answered. Each of the two has its
 * own file, so that a flood of refusals, which needs no token, cannot rotate a change out. Any
 * thread may call.
 */
public final class AuditLog {
  private static final Logger LOG = LoggerFactory.getLogger(AuditLog.class);
  private static final int MAX_UNWRITTEN = 10_000;

  private final WorkerExecutor writer;
  private final String id;
  private final AuditFile changes;
  private final AuditFile refusals;
  private int unwritten;
  private long lost;

  public AuditLog(Vertx vertx, ResourceManagerSettings settings) {
    this.writer = vertx.createSharedWorkerExecutor("weft-audit", 1);
    this.id = settings.id();
    this.changes = new AuditFile(settings.dataDir().resolve("audit/changes.jsonl"), 15);
    this.refusals = new AuditFile(settings.dataDir().resolve("audit/refusals.jsonl"), 3);
  }

  /** Returns at once. If the disk falls too far behind, the line is counted as lost. */
  public synchronized void append(AuditReport line) {
    boolean refused = isRefusal(line.status());
    if (unwritten >= (refused ? MAX_UNWRITTEN / 2 : MAX_UNWRITTEN)) {
      lost++;
      return;
    }
    unwritten++;
    DiskTask append = () -> (refused ? refusals : changes).append(line);
    append.runOn(writer).onComplete(this::written);
  }

  /** Returns the lines of one user, or of all if {@code user} is null, the newest first. */
  public Future<List<AuditReport>> read(@Nullable String user, int limit) {
    Predicate<AuditReport> wanted = line -> user == null || user.equals(line.user());
    return writer.executeBlocking(
        () ->
            Stream.concat(
                    changes.read(wanted, limit).stream(), refusals.read(wanted, limit).stream())
                .sorted(Comparator.comparingLong(AuditReport::atMillis).reversed())
                .limit(limit)
                .toList(),
        false);
  }

  private static boolean isRefusal(int httpStatus) {
    return httpStatus >= 400;
  }

  private synchronized void written(AsyncResult<Void> result) {
    unwritten--;
    if (result.failed() && lost++ == 0) {
      LOG.error("the audit log cannot be written: {}", IoErrors.describe(result.cause()));
    } else if (result.succeeded() && lost > 0 && unwritten == 0) {
      String gap = lost + " lines before this could not be written";
      lost = 0;
      append(
          new AuditReport(
              AuditReport.VERSION, System.currentTimeMillis(), id, null, null, "", "", 0, gap));
    }
  }
}
