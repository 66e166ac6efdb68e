package io.weft.cli.client;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppState;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SubmitReport;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Follows one change to an app's services until it has worked or failed. */
public final class RolloutWatch {
  private final Connection cluster;
  private final Terminal terminal;
  private final SubmitReport change;

  public RolloutWatch(Connection cluster, Terminal terminal, SubmitReport change) {
    this.cluster = cluster;
    this.terminal = terminal;
    this.change = change;
  }

  /**
   * Returns once the instances are ready, and otherwise throws a {@link Refusal} with the cause.
   */
  public void await(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    AppReport app =
        new AppWatch(cluster, terminal, change.id().toString())
            .followUntil(update -> isOver(update.app()) || System.nanoTime() - deadline > 0);
    RolloutReport rollout = requireNonNull(app.rollout());
    String subject = app.name() + " (" + app.id() + ")";
    if (app.state().isFinal()) {
      throw Refusal.failed(
          subject + (app.state() == AppState.KILLED ? " was " : " failed: ") + app.message());
    }
    RolloutReport.Rejection rejection = rejection(rollout);
    if (rejection != null) {
      throw Refusal.failed(
          "%s %s version %d, since version %d failed: %s"
              .formatted(
                  subject,
                  isOver(app) ? "is back at" : "is going back to",
                  rollout.version(),
                  rejection.version(),
                  rejection.reason()));
    }
    if (rollout.version() != change.version()) {
      throw Refusal.failed(
          subject + " was given version " + rollout.version() + " meanwhile; see 'weft status'");
    }
    if (!isOver(app)) {
      throw Refusal.failed(
          subject
              + " is not ready after "
              + Durations.format(timeout)
              + ", and keeps trying: "
              + Listings.progress(app));
    }
    RolloutReport.Exposure exposure = rollout.exposure();
    if (exposure != null && !exposure.problems().isEmpty()) {
      throw Refusal.failed(
          subject
              + " is ready, but "
              + String.join("; ", exposure.problems())
              + "; Weft keeps trying");
    }
    terminal.notice(
        subject + (change.changed() ? ": " : " is unchanged: ") + Listings.readiness(rollout));
  }

  private boolean isOver(AppReport app) {
    RolloutReport rollout = requireNonNull(app.rollout());
    RolloutReport.Rejection rejection = rejection(rollout);
    if (app.state().isFinal()) {
      return true;
    }
    if (rejection != null) {
      return rollout.reachedRevision() > rejection.revision();
    }
    // If the spec is unchanged, its revision may have been reached long ago, so check the
    // instances.
    boolean ready =
        change.changed()
            || rollout.services().stream().allMatch(each -> each.updated() >= each.required());
    return rollout.version() != change.version()
        || (rollout.reachedRevision() >= change.revision()
            && ready
            && (rollout.exposure() == null || !rollout.exposure().pending()));
  }

  private RolloutReport.@Nullable Rejection rejection(RolloutReport rollout) {
    RolloutReport.Rejection last = rollout.rejection();
    return last != null
            && last.version() == change.version()
            && last.revision() >= change.revision()
        ? last
        : null;
  }
}
