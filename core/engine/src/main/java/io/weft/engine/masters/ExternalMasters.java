package io.weft.engine.masters;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Durations;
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
 * Tracks the masters that run outside the cluster. Each master that attaches is a new attempt,
 * which fences the earlier attempts.
 */
public final class ExternalMasters {
  /** By app, how long its master has been disconnected. */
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

  /** Starts the timeout of an app's external master. Call this also for a new app. */
  public void onDisconnected(App app) {
    if (app.submitted().master().isExternal() && app.spec().master() != null && !app.hasEnded()) {
      absentMillis.putIfAbsent(app.id(), 0L);
    }
  }

  /**
   * Fails each app whose master has been gone for too long, since nobody else would release the
   * app's containers.
   */
  public void tick(long elapsedMillis, long nowMillis) {
    absentMillis.replaceAll((app, millis) -> millis + Math.min(elapsedMillis, 1000));
    for (AppId id : List.copyOf(absentMillis.keySet())) {
      if (requireNonNull(absentMillis.get(id)) >= EngineLimits.EXTERNAL_MASTER_TIMEOUT.toMillis()) {
        absentMillis.remove(id);
        lifecycle.failApp(
            id,
            "its master, which runs outside the cluster, was gone for "
                + Durations.format(EngineLimits.EXTERNAL_MASTER_TIMEOUT),
            nowMillis);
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
