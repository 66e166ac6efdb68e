package io.weft.cli.client;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.SubmitReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Uploads an app's files and submits the app. An idempotency key makes the submit safe to repeat.
 */
public final class Submission {
  /** How long an interrupted command waits for the kill, and then for its tasks' last output. */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(8);

  private final String idempotencyKey = UUID.randomUUID().toString();
  private final CountDownLatch watchEnded = new CountDownLatch(1);
  private final Connection cluster;
  private final AppSpec spec;
  private final LocalFiles files;
  private volatile boolean needsNoKill;
  private volatile boolean attached;

  public Submission(Connection cluster, AppSpec spec, LocalFiles files) {
    this.cluster = cluster;
    this.spec = spec;
    this.files = files;
  }

  public SubmitReport submit() {
    files.upload(cluster);
    return cluster.call(this::send);
  }

  /**
   * Streams the output and returns the app's exit code. If the command ends first, the app is
   * killed.
   */
  public int runAttached(Terminal terminal, Teardown teardown, @Nullable Path fetchTo)
      throws IOException, InterruptedException {
    files.upload(cluster);
    attached = true;
    teardown.uninterrupted(() -> teardown.add(() -> killOnExit(terminal)));
    try {
      AppId app = submitAttached();
      int code = new AppWatch(cluster, terminal, app.toString()).streamUntilEnd();
      needsNoKill = true;
      new OutputFetcher(cluster, terminal).afterJob(spec, app, fetchTo);
      return code;
    } finally {
      watchEnded.countDown();
    }
  }

  private AppId submitAttached() {
    try {
      return cluster.call(this::send).id();
    } catch (Refusal refusal) {
      needsNoKill = true;
      throw refusal;
    }
  }

  private Future<SubmitReport> send(ApiClient api) {
    return attached || cluster.isEmbedded()
        ? api.submitToRead(spec, idempotencyKey)
        : api.submit(spec, idempotencyKey);
  }

  /**
   * Kills the app of a command that ends early. The submit is repeated to learn the app's id,
   * because a signal may come while the first reply is on its way.
   */
  private void killOnExit(Terminal terminal) throws InterruptedException {
    if (needsNoKill) {
      return;
    }
    ApiClient api = cluster.api();
    try {
      send(api)
          .compose(app -> api.kill(app.id().toString()))
          .await(STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    } catch (Refusal | TimeoutException e) {
      terminal.notice(
          "the app may still be running; when the cluster answers, see 'weft apps' and use 'weft kill'");
      return;
    }
    if (!watchEnded.await(STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
      terminal.notice("the app is killed, and its tasks are still stopping");
    }
  }
}
