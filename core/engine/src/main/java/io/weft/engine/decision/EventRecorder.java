package io.weft.engine.decision;

import io.weft.api.AppId;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Caller;
import io.weft.protocol.alerts.Alert;
import io.weft.protocol.report.EventReport;
import org.jspecify.annotations.Nullable;

/**
 * Journals the cluster's events: who did what, and what happened by itself. A request that changes
 * nothing about an app records no event, so a repeated request is recorded once.
 */
public final class EventRecorder {
  private final Ledger ledger;

  EventRecorder(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Records what a user did to an app, unless the open decision has changed nothing. */
  public void recordAction(Caller caller, String kind, App app, String what, long nowMillis) {
    if (ledger.entryCount() > 0) {
      append(nowMillis, kind, caller.user(), app.id(), null, app.spec().name() + " " + what);
    }
  }

  /** Records what a user did to the cluster, or to one node of it. */
  public void recordClusterAction(
      Caller caller, String kind, @Nullable String node, String what, long nowMillis) {
    append(nowMillis, kind, caller.user(), null, node, what);
  }

  /** Records what happened to an app without a user's request. */
  public void record(App app, String kind, String what, long nowMillis) {
    append(nowMillis, kind, null, app.id(), null, app.spec().name() + " " + what);
  }

  /** Records what happened to the cluster, or to one node of it, without a user's request. */
  public void recordClusterEvent(@Nullable String node, String kind, String what, long nowMillis) {
    append(nowMillis, kind, null, null, node, what);
  }

  /** Records what happened to a schedule, or what {@code caller} did to it. */
  public void recordOfSchedule(
      @Nullable Caller caller, String kind, StoredSchedule schedule, String what, long nowMillis) {
    EventReport event =
        new EventReport(
            ledger.state().events().nextNumber(),
            nowMillis,
            kind,
            caller == null ? null : caller.user(),
            null,
            null,
            "the schedule %s of %s %s".formatted(schedule.name(), schedule.user(), what));
    ledger.record(new Entry.EventRecorded(event, schedule.user()));
  }

  /** Records what became of an alert. Its app may be forgotten by now. */
  public void recordAbout(Alert alert, String kind, String what, long nowMillis) {
    Alert.AppRef app = alert.app();
    if (app == null) {
      recordClusterEvent(null, kind, alert.cluster() + " " + what, nowMillis);
    } else {
      long number = ledger.state().events().nextNumber();
      EventReport event =
          new EventReport(number, nowMillis, kind, null, app.id(), null, app.name() + " " + what);
      ledger.record(new Entry.EventRecorded(event, app.owner()));
    }
  }

  public static String containers(int count) {
    return count + (count == 1 ? " container" : " containers");
  }

  private void append(
      long nowMillis,
      String kind,
      @Nullable String user,
      @Nullable AppId app,
      @Nullable String node,
      String message) {
    long number = ledger.state().events().nextNumber();
    String owner = app == null ? user : ledger.state().findApp(app).map(App::user).orElse(user);
    ledger.record(
        new Entry.EventRecorded(
            new EventReport(number, nowMillis, kind, user, app, node, message), owner));
  }
}
