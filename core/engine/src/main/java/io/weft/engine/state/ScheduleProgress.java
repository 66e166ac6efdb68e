package io.weft.engine.state;

import io.weft.api.AppId;
import org.jspecify.annotations.Nullable;

/**
 * How far a schedule has come.
 *
 * @param skipped how many runs were left out because an earlier one was live
 * @param setback why its latest time has had no run, or null if it has had one
 */
public record ScheduleProgress(
    HandledTimes handled,
    boolean paused,
    @Nullable AppId lastApp,
    long skipped,
    @Nullable Setback setback) {

  /** Why a run has not started. {@code message} is for the schedule's users. */
  public record Setback(Cause cause, String message) {}

  /** What keeps a run from starting. */
  public enum Cause {
    OVERLAP,
    REFUSAL,
    /** The schedule stays stopped until it gets another token. */
    REVOCATION
  }

  public static ScheduleProgress since(long millis) {
    return new ScheduleProgress(HandledTimes.until(millis), false, null, 0, null);
  }

  public boolean isHeldBy(Cause cause) {
    return setback != null && setback.cause() == cause;
  }

  public boolean isActive() {
    return !paused && !isHeldBy(Cause.REVOCATION);
  }

  public ScheduleProgress withHandled(HandledTimes times) {
    return new ScheduleProgress(times, paused, lastApp, skipped, setback);
  }

  public ScheduleProgress withPaused(boolean isPaused) {
    return new ScheduleProgress(handled, isPaused, lastApp, skipped, setback);
  }

  public ScheduleProgress withRun(AppId run) {
    return new ScheduleProgress(handled, paused, run, skipped, null);
  }

  public ScheduleProgress withSetback(@Nullable Setback latest) {
    boolean skips = latest != null && latest.cause() == Cause.OVERLAP;
    return new ScheduleProgress(handled, paused, lastApp, skips ? skipped + 1 : skipped, latest);
  }
}
