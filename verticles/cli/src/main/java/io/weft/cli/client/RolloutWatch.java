package io.weft.cli.client;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppState;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.RolloutListings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SubmitReport;
import java.time.Duration;
import org.apache.commons.lang3.time.StopWatch;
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
   * Returns once the instances or the canaries are ready, and otherwise throws a {@link Refusal}
   * with the cause. Unless {@code pullsCount}, the timeout stands still while an image is pulled.
   */
  public void await(Duration timeout, boolean pullsCount) throws InterruptedException {
    StopWatch waited = StopWatch.createStarted();
    AppReport app =
        new AppWatch(cluster, terminal, change.id().toString())
            .followUntil(
                update -> {
                  suspend(waited, !pullsCount && update.app().waitsForImage());
                  return isOver(update.app()) || waited.getDuration().compareTo(timeout) > 0;
                });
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
        subject
            + (change.changed() ? ": " : " is unchanged: ")
            + RolloutListings.readiness(rollout));
    RolloutListings.nextStep(app).ifPresent(terminal::notice);
  }

  private static void suspend(StopWatch watch, boolean suspended) {
    if (suspended && !watch.isSuspended()) {
      watch.suspend();
    } else if (!suspended && watch.isSuspended()) {
      watch.resume();
    }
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
    return rollout.version() != change.version()
        || (rollout.reachedRevision() >= change.revision()
            && rollout.services().stream().allMatch(service -> hasInstances(service, rollout))
            && (rollout.exposure() == null || !rollout.exposure().pending()));
  }

  /**
   * Checks what a reached revision does not vouch for. An unchanged revision may have been reached
   * long ago. While canaries run, it stands only for them, so a new count has to be waited for too.
   */
  private boolean hasInstances(RolloutReport.Service service, RolloutReport rollout) {
    RolloutReport.Canary canary = rollout.canary();
    if (canary == null) {
      return change.changed() || service.updated() >= service.required();
    }
    int canaries = rollout.canariesOf(service);
    int stable = service.ready() - canaries;
    return service.updated() >= canaries
        && (!change.changed()
            || change.revision() == canary.revision()
            || (stable >= service.required() && stable <= service.instances()));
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
