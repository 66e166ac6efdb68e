package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.SubmitReport;
import java.util.LongSummaryStatistics;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The calls of the HTTP API that show a spec, try one, or roll the one in force out. */
public final class SpecCalls {
  private final ApiCalls calls;

  SpecCalls(ApiCalls calls) {
    this.calls = calls;
  }

  /** Returns an app's spec as JSON, in the form of a spec file. */
  public Future<Buffer> show(String app) {
    return calls.get(ApiClient.appPath(app) + "/spec");
  }

  /** A null {@code service} means all of the app's services. */
  public Future<SubmitReport> restart(
      String app, @Nullable String service, boolean pull, String idempotencyKey) {
    return calls.post(
        ApiClient.appPath(app) + "/restart",
        service == null ? Map.of("pull", pull) : Map.of("service", service, "pull", pull),
        Map.of("Idempotency-Key", idempotencyKey),
        SubmitReport.class);
  }

  /** A null {@code version} means the one whose canaries run. */
  public Future<SubmitReport> promote(
      String app, @Nullable Integer version, String idempotencyKey) {
    return calls.post(
        ApiClient.appPath(app) + "/promote",
        version == null ? Map.of() : Map.of("version", version),
        Map.of("Idempotency-Key", idempotencyKey),
        SubmitReport.class);
  }

  /**
   * Fails as uploading the files and submitting the spec would, but does neither.
   *
   * @param localBytes by hash, the sizes of the files that a submit could upload
   */
  public Future<DryRunReport> dryRun(AppSpec spec, Map<String, Long> localBytes) {
    return dryRun(spec, "")
        .compose(
            report -> {
              LongSummaryStatistics sizes =
                  report.missingUploads().stream()
                      .mapToLong(sha256 -> sizeOf(sha256, localBytes))
                      .summaryStatistics();
              return sizes.getCount() == 0
                  ? Future.succeededFuture(report)
                  : dryRun(
                      spec,
                      "?uploadBytes=" + sizes.getSum() + "&largestUploadBytes=" + sizes.getMax());
            });
  }

  private Future<DryRunReport> dryRun(AppSpec spec, String query) {
    return calls.post(
        "/apps/dry-run" + query,
        SpecFormat.write(spec),
        Map.of("Content-Type", Documents.EXPANDED_TYPE),
        DryRunReport.class);
  }

  private static long sizeOf(String sha256, Map<String, Long> localBytes) {
    Long bytes = localBytes.get(sha256);
    if (bytes == null) {
      throw Refusal.notFound(
          "you have no upload with the SHA-256 " + sha256 + "; name the file by its path");
    }
    return bytes;
  }
}
