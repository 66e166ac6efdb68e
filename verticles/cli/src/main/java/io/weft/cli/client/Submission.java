package io.weft.cli.client;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.Stdin;
import io.weft.cli.stdin.StdinSender;
import io.weft.cli.terminal.RolloutListings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Uploads an app's files and submits the app. An idempotency key makes the submit safe to repeat.
 */
public final class Submission {
  /** How long an interrupted command waits for the kill, and then for its tasks' last output. */
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(8);

  private static final Pattern STDIN_IS_UNKNOWN =
      Pattern.compile("'stdin' needs feature level|stdin: unknown key");

  private final String idempotencyKey = UUID.randomUUID().toString();
  private final CountDownLatch watchEnded = new CountDownLatch(1);
  private final Connection cluster;
  private final LocalFiles files;
  private volatile AppSpec spec;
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

  /** Prints what {@link #submit} would do, and uploads nothing. Returns the exit status. */
  public int dryRun(Terminal terminal) {
    Map<String, Long> sizes = files.sizes();
    DryRunReport report = cluster.call(api -> api.specs().dryRun(spec, sizes));
    String app =
        "%s%s of %s%s in queue %s"
            .formatted(
                report.name(),
                report.id() == null ? "" : " (" + report.id() + ")",
                report.user(),
                report.group() == null ? "" : " and the group " + report.group(),
                report.queue());
    List<String> lines = new ArrayList<>();
    if (spec.schedule() != null) {
      lines.addAll(ScheduleSubmission.dryRunLines(report, spec.schedule(), app));
    } else if (report.id() == null) {
      lines.add("would make a new app: " + app);
    } else if (report.changed()) {
      lines.add("would update " + app);
      report.changes().forEach(change -> lines.add("  " + change));
      report
          .canaries()
          .forEach(
              (name, count) ->
                  lines.add("would run " + RolloutListings.canaries(count) + " of " + name));
      lines.add(
          report.replaced().isEmpty()
              ? "would replace no instance"
              : "would replace the instances of "
                  + String.join(", ", report.replaced())
                  + (report.canaries().isEmpty() ? "" : " after 'weft promote'"));
    } else {
      lines.add("would leave unchanged: " + app);
    }
    lines.addAll(report.notes());
    spec.uploads().stream()
        .filter(file -> report.missingUploads().contains(file.sha256()))
        .forEach(
            file ->
                lines.add(
                    "would upload %s (%s)"
                        .formatted(
                            file.name(), Sizes.format(sizes.getOrDefault(file.sha256(), 0L)))));
    lines.forEach(line -> terminal.result(Terminal.printable(line)));
    return 0;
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
      AppId app = submitAttached(terminal);
      int code = stream(app, terminal, teardown);
      needsNoKill = true;
      new OutputFetcher(cluster, terminal).afterJob(spec, app, fetchTo);
      return code;
    } finally {
      watchEnded.countDown();
    }
  }

  private int stream(AppId app, Terminal terminal, Teardown teardown)
      throws IOException, InterruptedException {
    Stdin kind = spec.stdin();
    if (kind == Stdin.TERMINAL) {
      terminal.endProgress();
      return new TaskConsole(cluster, terminal, app).run(teardown);
    }
    AppWatch watch = new AppWatch(cluster, terminal, app.toString());
    if (kind == null) {
      return watch.streamUntilEnd();
    }
    try (StdinSender input = StdinSender.start(cluster.api(), app, kind, terminal, teardown)) {
      return watch.streamUntilEnd(
          attempt -> {
            if (kind == Stdin.KEYBOARD) {
              watch.hideProgress(); // It would be drawn over what the user types.
            }
            input.attemptRuns(attempt);
          });
    }
  }

  /** Until an upgrade of the cluster is complete, a task gets an empty input, as it did before. */
  private AppId submitAttached(Terminal terminal) {
    try {
      return cluster.call(this::send).id();
    } catch (Refusal refusal) {
      if (spec.stdin() == null
          || spec.stdin() == Stdin.TERMINAL
          || !STDIN_IS_UNKNOWN.matcher(IoErrors.describe(refusal)).find()) {
        needsNoKill = true;
        throw refusal;
      }
      if (spec.stdin() == Stdin.PIPE) {
        terminal.notice(
            "warning: the task's standard input is empty, until the cluster's upgrade is complete");
      }
      spec = spec.withoutStdin();
      return submitAttached(terminal);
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
