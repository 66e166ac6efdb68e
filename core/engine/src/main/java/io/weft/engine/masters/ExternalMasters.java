package io.weft.engine.masters;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Durations;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Keeps track of the masters that run outside the cluster. Each is an attempt, and a newer one
 * fences the older.
 */
public final class ExternalMasters {
  /** By app, how long its master has not been listening. */
  private final Map<AppId, Long> absentMillis = new TreeMap<>();

  private final Ledger ledger;
  private final Lifecycle lifecycle;

  public ExternalMasters(Ledger ledger, Lifecycle lifecycle) {
    this.ledger = ledger;
    this.lifecycle = lifecycle;
    ledger.state().appIndex().unsettled().forEach(this::onDisconnected);
  }

  /** Returns the new attempt's number. */
  public int attach(App app) {
    requireCurrent(app, app.attachments());
    ledger.record(new Entry.MasterAttached(app.id()), app.id());
    onDisconnected(app);
    return app.attachments();
  }

  public void onConnected(App app, int attempt) {
    requireCurrent(app, attempt);
    absentMillis.remove(app.id());
  }

  /** Call it too for a new app. */
  public void onDisconnected(App app) {
    if (app.submitted().master().isExternal() && app.spec().master() != null && !app.hasEnded()) {
      absentMillis.putIfAbsent(app.id(), 0L);
    }
  }

  /** Nobody else would ever give back what such an app holds. */
  public void tick(long elapsedMillis, long nowMillis) {
    absentMillis.replaceAll((app, millis) -> millis + Math.min(elapsedMillis, 1000));
    for (AppId id : List.copyOf(absentMillis.keySet())) {
      if (requireNonNull(absentMillis.get(id)) >= EngineLimits.EXTERNAL_MASTER_TIMEOUT.toMillis()) {
        absentMillis.remove(id);
        ledger
            .state()
            .findApp(id)
            .ifPresent(
                app ->
                    lifecycle.endApp(
                        app,
                        Outcome.failed(
                            1,
                            "its master, which runs outside the cluster, was gone for "
                                + Durations.format(EngineLimits.EXTERNAL_MASTER_TIMEOUT)),
                        nowMillis));
      }
    }
  }

  public static void requireCurrent(App app, int attempt) {
    if (!app.submitted().master().isExternal()) {
      throw new Refusal(Refusal.Kind.FORBIDDEN, app.id() + " has a master in the cluster");
    }
    if (attempt != app.attachments()) {
      throw new Refusal(Refusal.Kind.FORBIDDEN, "a later master has taken " + app.id() + " over");
    }
  }
}
