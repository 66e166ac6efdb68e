package io.weft.cli.client;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppState;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.terminal.JobListings;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Predicate;

/** Follows one app to its end, across broken connections, and shows its progress meanwhile. */
public final class AppWatch {
  /** Updates are pushed. Only retries and the clock in the progress line wait for this interval. */
  private static final Duration REDRAW = Duration.ofMillis(500);

  private static final Duration EXPLAIN_WAIT_AFTER = Duration.ofSeconds(5);

  /**
   * An app may wait for one thing after another, such as a service and then room. A pull counts
   * once, whatever its progress.
   */
  private static final int MAX_EXPLAINED_WAITS = 3;

  private final Connection cluster;
  private final Terminal terminal;
  private final long startedAtNanos = System.nanoTime();
  private final Set<ContainerId> stuck = new HashSet<>();
  private String reference;
  private boolean quiet;
  private boolean isProgressHidden;
  private final Set<String> explainedWaits = new HashSet<>();
  private long notWaitingAtNanos = startedAtNanos;

  public AppWatch(Connection cluster, Terminal terminal, String reference) {
    this.cluster = cluster;
    this.terminal = terminal;
    this.reference = reference;
  }

  /** Waits for the app to end, and returns its exit code. */
  public int awaitEnd() throws InterruptedException {
    return reportEnd(follow(update -> {}));
  }

  /**
   * Prints the tasks' output, and returns the app's exit code. The code is 1 if the app succeeded
   * but some output is missing.
   */
  public int streamUntilEnd() throws InterruptedException {
    return streamUntilEnd(attempt -> {});
  }

  /** As {@link #streamUntilEnd()}, and tells the listener the attempt of each task that runs. */
  int streamUntilEnd(IntConsumer attempts) throws InterruptedException {
    LogPrinter logs = LogPrinter.attached(cluster, terminal);
    AttachedReader reader = AttachedReader.open(cluster, reference);
    try (reader) {
      AppReport ended =
          follow(
              update -> {
                for (ContainerReport container : update.containers()) {
                  if (container.task() != null && container.state() == ContainerState.RUNNING) {
                    attempts.accept(container.task().attempt());
                  }
                }
                logs.print(update);
              });
      boolean complete = logs.finish();
      return Math.max(reportEnd(ended), complete ? 0 : 1);
    }
  }

  /** Draws no progress line from now on. Later steps of the command still draw theirs. */
  void hideProgress() {
    isProgressHidden = true;
    terminal.clearProgress();
  }

  /** Calls the listener with each update, and with an empty one while nothing happens. */
  public AppReport follow(Consumer<AppUpdate> listener) throws InterruptedException {
    return followUntil(
        update -> {
          listener.accept(update);
          return false;
        });
  }

  /** Calls the listener with each update, and shows no progress. */
  public void followQuietly(Consumer<AppUpdate> listener) throws InterruptedException {
    quiet = true;
    follow(listener);
  }

  /** Like {@link #follow}, but returns as soon as {@code isDone} accepts an update. */
  AppReport followUntil(Predicate<AppUpdate> isDone) throws InterruptedException {
    Backoff backoff = new Backoff(terminal, cluster.api());
    UpdateMailbox mailbox = subscribe();
    AppReport app = null;
    while (true) {
      Optional<AppUpdate> update;
      try {
        update = mailbox.take(REDRAW);
      } catch (Refusal broken) {
        // The cluster has too many followers. Wait for it, since the app still runs.
        cluster.pauseOrThrow(
            backoff,
            broken.kind() == Refusal.Kind.THROTTLED
                ? Refusal.unavailable(broken.getMessage())
                : broken);
        mailbox = subscribe();
        continue;
      }
      if (update.isPresent()) {
        backoff.reset();
        app = update.get().app();
        reference = app.id().toString(); // A name, or 'last', may come to mean another app.
      }
      if (app != null && (update.isPresent() || !quiet)) {
        AppUpdate latest = update.orElse(new AppUpdate(app, List.of(), false));
        if (isDone.test(latest) || latest.last() || onlyStuckAreLeft(latest)) {
          terminal.clearProgress();
          return app;
        }
        showProgress(app);
      }
    }
  }

  /**
   * Whether the app has ended and only stuck containers are left. Those may never exit, so the
   * command does not wait for them. Each stuck container gets one notice.
   */
  private boolean onlyStuckAreLeft(AppUpdate update) {
    for (ContainerReport container : update.containers()) {
      if (container.stuck() == null) {
        stuck.remove(container.id());
      } else if (stuck.add(container.id())) {
        terminal.notice(
            container.id()
                + " is stuck on "
                + container.node()
                + ", and keeps its room: "
                + container.stuck());
      }
    }
    return !stuck.isEmpty()
        && update.app().state().isFinal()
        && update.app().tasks().live() <= stuck.size();
  }

  private UpdateMailbox subscribe() {
    UpdateMailbox mailbox = new UpdateMailbox();
    cluster.api().follow(reference, mailbox::put).onFailure(mailbox::fail);
    return mailbox;
  }

  private void showProgress(AppReport app) {
    if (quiet) {
      return;
    }
    Duration elapsed =
        Duration.ofNanos(System.nanoTime() - startedAtNanos).truncatedTo(ChronoUnit.SECONDS);
    String text = app.id() + " " + Listings.progress(app) + " [" + Durations.format(elapsed) + "]";
    if (!isProgressHidden) {
      terminal.progress(Listings.bar(app), () -> text);
    }
    if (app.message().isEmpty()
        || app.state().isFinal()
        || (app.state() == AppState.RUNNING && app.rollout() == null && !app.waitsToStore())) {
      notWaitingAtNanos = System.nanoTime();
    } else if (System.nanoTime() - notWaitingAtNanos >= EXPLAIN_WAIT_AFTER.toNanos()
        && explainedWaits.size() < MAX_EXPLAINED_WAITS
        && explainedWaits.add(subjectOfWait(app))) {
      notWaitingAtNanos = System.nanoTime();
      terminal.notice(
          app.id()
              + " is "
              + app.message()
              + (app.tasks().waiting() > 0 ? "; 'weft why " + app.id() + "' says more" : ""));
    }
  }

  private int reportEnd(AppReport app) {
    if (app.state() != AppState.SUCCEEDED) {
      terminal.notice(
          app.id() + (app.state() == AppState.KILLED ? " was " : " failed: ") + app.message());
      explainFailures(app);
    } else if (!app.message().isEmpty()) {
      terminal.notice(app.id() + " succeeded: " + app.message());
    }
    return requireNonNull(app.exitCode());
  }

  /**
   * Lists the failed attempts, unless the app's message already says everything. With a single
   * failure, that message lacks only the task's item.
   */
  private void explainFailures(AppReport app) {
    boolean several = app.tasks().failed() > 1;
    if (several
        || (app.tasks().failed() == 1
            && app.state() == AppState.FAILED
            && app.master().equals("batch"))) {
      AppReport details = cluster.call(api -> api.app(app.id().toString(), null));
      if (several
          || requireNonNull(details.failures()).stream()
              .anyMatch(failure -> !app.message().contains(failure.message()))) {
        Listings.failures(details).forEach(terminal::notice);
        JobListings.failedItems(details).forEach(terminal::notice);
      }
    }
  }

  /** Leaves out a pull's progress, which changes every second, but not what follows it. */
  private static String subjectOfWait(AppReport app) {
    return app.waitsForImage() ? app.message().replaceFirst("[^;]*", "an image") : app.message();
  }
}
