package io.weft.protocol.report;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Schedule;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A schedule.
 *
 * @param tokenId the token whose revocation stops it
 * @param nextAtMillis when its next run is due, or null unless it is active. While a run that is
 *     due cannot start, this time is in the past.
 * @param lastApp its newest run, which may be forgotten by now
 * @param lastState the state of that run, unless the run is forgotten
 * @param skipped how many runs it has left out because an earlier one was live
 * @param message why its latest time has had no run, or empty
 */
public record ScheduleReport(
    String name,
    String user,
    @Nullable String group,
    String tokenId,
    String cron,
    String zone,
    Schedule.Overlap overlap,
    State state,
    @Nullable Long nextAtMillis,
    @Nullable AppId lastApp,
    @Nullable AppState lastState,
    long skipped,
    String message) {

  /** Whether a schedule starts runs. */
  public enum State {
    ACTIVE,
    PAUSED,
    /** The token that set it was revoked. */
    REVOKED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
