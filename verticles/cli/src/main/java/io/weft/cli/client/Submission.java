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

/** One app on its way to a cluster. However often its submit is repeated, it is made once. */
public final class Submission {
  /** How long an interrupted command stays to show its tasks' last words. */
  private static final Duration FAREWELL = Duration.ofSeconds(8);

  private final String idempotencyKey = UUID.randomUUID().toString();
  private final CountDownLatch watched = new CountDownLatch(1);
  private final Connection cluster;
  private final AppSpec spec;
  private final LocalFiles files;
  private volatile boolean settled;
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
    teardown.uninterrupted(() -> teardown.add(() -> abandon(terminal)));
    try {
      AppId app = submitOrSettle();
      int code = new AppWatch(cluster, terminal, app.toString()).streamUntilEnd();
      settled = true;
      new Fetch(cluster, terminal).afterJob(spec, app, fetchTo);
      return code;
    } finally {
      watched.countDown();
    }
  }

  private AppId submitOrSettle() {
    try {
      return cluster.call(this::send).id();
    } catch (Refusal refusal) {
      settled = true;
      throw refusal;
    }
  }

  private Future<SubmitReport> send(ApiClient api) {
    return attached || cluster.isEmbedded()
        ? api.submitToRead(spec, idempotencyKey)
        : api.submit(spec, idempotencyKey);
  }

  /** Repeats the submit to learn the id, since a signal may come while its reply is on the way. */
  private void abandon(Terminal terminal) throws InterruptedException {
    if (settled) {
      return;
    }
    ApiClient api = cluster.api();
    try {
      send(api)
          .compose(app -> api.kill(app.id().toString()))
          .await(FAREWELL.toSeconds(), TimeUnit.SECONDS);
    } catch (Refusal | TimeoutException e) {
      terminal.notice(
          "the app may still be running; when the cluster answers, see 'weft apps' and use 'weft kill'");
      return;
    }
    if (!watched.await(FAREWELL.toSeconds(), TimeUnit.SECONDS)) {
      terminal.notice("the app is killed, and its tasks are still stopping");
    }
  }
}
