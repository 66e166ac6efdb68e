package io.weft.engine.apps;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Container;
import io.weft.api.Durations;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.report.TimeLimitReport;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows and lengthens the time limits of an app's tasks. The nodes enforce them. */
public final class TimeLimits {
  /** A client repeats a call within minutes, so only the latest keys are kept. */
  private static final int REMEMBERED_KEYS = 16;

  private static final int MAX_REPORTS = 1000;
  private static final Duration MAX_EXTENSION = Duration.ofDays(3650);

  private final Ledger ledger;
  private final ClusterState state;
  private final Lifecycle lifecycle;

  public TimeLimits(Ledger ledger, Lifecycle lifecycle) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.lifecycle = lifecycle;
  }

  /** A report for each group that has a limit. A user's master has groups only by its asks. */
  public static List<TimeLimitReport> of(Ledger ledger, App app, long nowMillis) {
    Map<String, TimeLimitReport> byGroup = new LinkedHashMap<>();
    BiConsumer<String, Launch> addIdle =
        (name, launch) ->
            app.timeLimitOf(launch)
                .ifPresent(
                    limit -> byGroup.put(name, new TimeLimitReport(name, limit.toMillis(), null)));
    app.spec().tasks().forEach(group -> addIdle.accept(group.name(), group.launch()));
    if (app.hasEnded() || (byGroup.isEmpty() && app.spec().master() == null)) {
      return List.copyOf(byGroup.values());
    }
    if (app.spec().master() != null) {
      app.asks().all().stream()
          .filter(Asks.Progress::isOpen)
          .map(Asks.Progress::ask)
          .filter(ask -> ask.launch() != null)
          .forEach(ask -> addIdle.accept(ask.firstTask().name(), requireNonNull(ask.launch())));
    }
    // The newest come first, so each group ends up with the time left to its oldest task.
    app.containers()
        .newestFirst()
        .flatMap(live -> reportOf(ledger, app, live, nowMillis).stream())
        .forEach(report -> byGroup.put(report.task(), report));
    return byGroup.values().stream().limit(MAX_REPORTS).toList();
  }

  /** Lengthens every limit of the app, unless a call with this key has done so. Returns the app. */
  public App extend(Caller caller, App app, Duration by, @Nullable String key, long nowMillis) {
    Entry.AppExtended before =
        requireNonNullElse(
            app.extended(), new Entry.AppExtended(app.id(), Duration.ZERO, List.of()));
    if (key != null && before.keys().contains(key)) {
      return app;
    }
    Duration total = before.total().plus(by);
    if (by.toMillis() <= 0 || total.compareTo(MAX_EXTENSION) > 0) {
      throw Refusal.invalid(
          "an extension must be longer than 0s, and all of an app's together at most "
              + Durations.format(MAX_EXTENSION));
    }
    requireExtensible(app, nowMillis);
    List<String> keys =
        Stream.concat(Stream.ofNullable(key), before.keys().stream())
            .limit(REMEMBERED_KEYS)
            .toList();
    ledger.record(new Entry.AppExtended(app.id(), total, keys), app.id());
    app.containers().liveTasks().forEach(lifecycle::orderExtension);
    ledger
        .events()
        .recordAction(
            caller, "extended", app, "was given " + Durations.format(by) + " more", nowMillis);
    return app;
  }

  private static Optional<TimeLimitReport> reportOf(
      Ledger ledger, App app, Container live, long nowMillis) {
    Task task = live.task();
    long ranMillis =
        ledger.pulls().of(live) == null ? nowMillis - ledger.pulls().startMillisOf(live) : 0;
    return task == null
        ? Optional.empty()
        : ledger
            .state()
            .launchOf(live)
            .flatMap(app::timeLimitOf)
            .map(Duration::toMillis)
            .map(limit -> new TimeLimitReport(task.name(), limit, Math.max(0, limit - ranMillis)));
  }

  private void requireExtensible(App app, long nowMillis) {
    if (app.hasEnded()) {
      throw conflict(app.id() + " has ended; submit it again with a longer 'timeout'");
    }
    if (of(ledger, app, nowMillis).isEmpty()) {
      throw conflict(
          app.id() + " has no time limit to extend, since none of its tasks has a 'timeout'");
    }
    if (state.featureLevel() < FeatureLevel.EXTENSIONS
        || state.nodes().stream().anyMatch(node -> !node.isLost() && !node.takesExtensions())) {
      throw conflict(
          "an extension needs feature level %d; upgrade each daemon that 'weft cluster' or 'weft nodes' shows at a lower level"
              .formatted(FeatureLevel.EXTENSIONS));
    }
  }

  private static Refusal conflict(String message) {
    return new Refusal(Refusal.Kind.CONFLICT, message);
  }
}
