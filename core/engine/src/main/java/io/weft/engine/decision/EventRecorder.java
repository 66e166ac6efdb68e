package io.weft.engine.decision;

import io.weft.api.AppId;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.protocol.Caller;
import io.weft.protocol.report.EventReport;
import org.jspecify.annotations.Nullable;

/**
 * Journals who did what. A request about an app that changed nothing leaves no event, so a repeated
 * one leaves one.
 */
public final class EventRecorder {
  private final Ledger ledger;

  EventRecorder(Ledger ledger) {
    this.ledger = ledger;
  }

  public void recordAction(Caller caller, String kind, App app, String what, long nowMillis) {
    if (ledger.entryCount() > 0) {
      append(nowMillis, kind, caller.user(), app.id(), null, app.spec().name() + " " + what);
    }
  }

  public void recordAction(
      Caller caller, String kind, @Nullable String node, String what, long nowMillis) {
    append(nowMillis, kind, caller.user(), null, node, what);
  }

  public void record(App app, String kind, String what, long nowMillis) {
    append(nowMillis, kind, null, app.id(), null, app.spec().name() + " " + what);
  }

  public void record(@Nullable String node, String kind, String what, long nowMillis) {
    append(nowMillis, kind, null, null, node, what);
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
