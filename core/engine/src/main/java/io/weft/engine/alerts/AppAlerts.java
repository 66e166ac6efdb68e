package io.weft.engine.alerts;

import static java.util.Objects.requireNonNull;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Durations;
import io.weft.api.Outcome;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Incident;
import io.weft.protocol.report.EventReport;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides when an app's webhooks are told of its end, of a revert, and of a service that keeps
 * crashing.
 */
final class AppAlerts {
  /** A service keeps crashing once one of its instances has failed so often within the window. */
  static final int CRASHES = 5;

  /** The episode is over once no instance of the service has failed for this long too. */
  static final Duration CRASH_WINDOW = Duration.ofMinutes(15);

  /** The recent failures of one service. */
  private static final class Crashes {
    private final Map<Integer, Deque<Long>> timesByIndex = new HashMap<>();
    private long quietMillis;

    /** Returns how many failures the instance has had within the window, up to {@link #CRASHES}. */
    int add(int index, long atMillis) {
      Deque<Long> times = timesByIndex.computeIfAbsent(index, first -> new ArrayDeque<>(CRASHES));
      times.removeIf(time -> atMillis - time >= CRASH_WINDOW.toMillis());
      if (times.size() == CRASHES) {
        times.remove();
      }
      times.add(atMillis);
      quietMillis = 0;
      return times.size();
    }
  }

  private final Map<Incident.Key, Crashes> crashes = new LinkedHashMap<>();
  private final Ledger ledger;
  private final ClusterState state;
  private final Notifier notifier;

  /**
   * Counts the failures that the state still has, so that a takeover does not hide a crash loop.
   */
  AppAlerts(Ledger ledger, Notifier notifier) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.notifier = notifier;
    state.alerts().incidents().stream()
        .map(Incident::key)
        .filter(key -> key.scope() == Incident.Scope.SERVICE)
        .forEach(key -> crashes.put(key, new Crashes()));
    state.appIndex().unsettled().stream()
        .filter(AppAlerts::watchesCrashes)
        .flatMap(app -> app.containers().all().stream())
        .filter(AppAlerts::hasCrashed)
        .forEach(this::count);
  }

  void onContainerChanged(Container container) {
    if (!hasCrashed(container) || !watchesCrashes(state.app(container.app()))) {
      return;
    }
    App app = state.app(container.app());
    Incident.Key key = keyOf(container);
    if (count(container) == CRASHES && !state.alerts().isAnnounced(key)) {
      String message =
          "%s keeps crashing: %s has failed %d times within %s; the last time it %s"
              .formatted(
                  app.spec().name(),
                  key.subject() + "[" + requireNonNull(container.task()).index() + "]",
                  CRASHES,
                  Durations.format(CRASH_WINDOW),
                  requireNonNull(container.exit()).message());
      ledger.record(new Entry.IncidentChanged(new Incident(key, "", true)));
      notifier.tellOwner(
          app,
          Notifier.News.of(AlertEvent.CRASHING, List.of(key.subject()), message),
          requireNonNull(container.endedAtMillis()));
    }
  }

  void onAppEnded(Entry.AppEnded ended) {
    App app = state.app(ended.app());
    if (app.spec().hasServices()) {
      List<Incident.Key> own =
          crashes.keySet().stream().filter(key -> app.id().equals(key.app())).toList();
      own.forEach(this::close);
      own.forEach(crashes::remove);
    }
    if (app.spec().webhooks().isEmpty()) {
      return;
    }
    Outcome outcome = ended.outcome();
    AlertEvent event =
        switch (outcome.state()) {
          case SUCCEEDED -> AlertEvent.SUCCEEDED;
          case KILLED -> AlertEvent.KILLED;
          default -> AlertEvent.FAILED;
        };
    String what =
        event == AlertEvent.KILLED
            ? "was " + outcome.message()
            : event + (outcome.message().isEmpty() ? "" : ": " + outcome.message());
    notifier.tellOwner(
        app, Notifier.News.of(event, List.of(), app.spec().name() + " " + what), ended.atMillis());
  }

  void onEvent(EventReport event) {
    AppId app = event.app();
    if (app != null && event.kind().equals(AlertEvent.REVERTED.toString())) {
      notifier.tellOwner(
          state.app(app),
          Notifier.News.of(AlertEvent.REVERTED, List.of(), event.message()),
          event.atMillis());
    } else if (app != null && event.kind().equals("updated")) {
      // The update may have corrected a webhook, or was meant to end the crashes and has not.
      crashes.keySet().stream()
          .filter(key -> app.equals(key.app()) && state.alerts().isAnnounced(key))
          .forEach(key -> ledger.record(new Entry.IncidentChanged(new Incident(key, "", false))));
    }
  }

  /** Ends the episodes of the services that have been quiet. A takeover starts that wait anew. */
  void tick(long elapsedMillis, long nowMillis) {
    for (Map.Entry<Incident.Key, Crashes> each : List.copyOf(crashes.entrySet())) {
      Incident.Key key = each.getKey();
      each.getValue().quietMillis += elapsedMillis;
      if (each.getValue().quietMillis >= CRASH_WINDOW.toMillis()) {
        crashes.remove(key);
        if (close(key)) {
          App app = state.app(requireNonNull(key.app()));
          String message =
              "%s has stopped crashing: no instance of %s has failed for %s"
                  .formatted(app.spec().name(), key.subject(), Durations.format(CRASH_WINDOW));
          notifier.tellOwner(
              app,
              Notifier.News.resolving(AlertEvent.CRASHING, List.of(key.subject()), message),
              nowMillis);
        }
      }
    }
  }

  /** Returns false if the incident was not open. */
  private boolean close(Incident.Key key) {
    boolean open = state.alerts().isOpen(key);
    if (open) {
      ledger.record(new Entry.IncidentClosed(key));
    }
    return open;
  }

  private int count(Container crashed) {
    return crashes
        .computeIfAbsent(keyOf(crashed), first -> new Crashes())
        .add(requireNonNull(crashed.task()).index(), requireNonNull(crashed.endedAtMillis()));
  }

  private static boolean watchesCrashes(App app) {
    return app.spec().hasServices()
        && !app.hasEnded()
        && Notifier.anyTakes(app.spec().webhooks(), AlertEvent.CRASHING);
  }

  private static boolean hasCrashed(Container container) {
    return container.task() != null && container.hasCrashed();
  }

  private static Incident.Key keyOf(Container instance) {
    return new Incident.Key(
        AlertEvent.CRASHING,
        Incident.Scope.SERVICE,
        instance.app(),
        requireNonNull(instance.task()).name());
  }
}
