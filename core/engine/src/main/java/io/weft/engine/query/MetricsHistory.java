package io.weft.engine.query;

import static java.util.stream.Collectors.toMap;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.engine.decision.UsageMeters;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.protocol.report.ClusterSample;
import io.weft.protocol.report.ClusterSample.Span;
import io.weft.protocol.report.Load;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Samples the cluster's load once a second, and keeps the samples for charts. The history begins
 * anew in each epoch.
 */
public final class MetricsHistory {
  private static final int SAMPLES_PER_SPAN = 300;
  private static final int LARGEST_QUEUES = 8;

  private final Map<Span, NavigableMap<Long, ClusterSample>> history = new EnumMap<>(Span.class);
  private final ClusterState state;
  private final UsageMeters meters;
  private Map<AppId, Long> waitingSinceMillis = Map.of();
  private long lastSecond = -1;

  MetricsHistory(ClusterState state, UsageMeters meters) {
    this.state = state;
    this.meters = meters;
  }

  /** Returns a copy of a span's samples, keyed by their time in seconds. */
  public SortedMap<Long, ClusterSample> history(Span span) {
    return new TreeMap<>(samplesOf(span));
  }

  /** Since when an app has wanted a container without a break, as far as this epoch has seen. */
  public Optional<Long> waitingSinceMillis(App app) {
    return waits(app) ? Optional.ofNullable(waitingSinceMillis.get(app.id())) : Optional.empty();
  }

  public ClusterSample now() {
    Load capacity = Load.NONE;
    Load allocated = Load.NONE;
    for (Node node : state.nodes()) {
      if (!node.isLost()) {
        capacity = capacity.plus(Load.of(node.profile().capacity()));
        allocated = allocated.plus(Load.of(node.allocated()));
      }
    }
    Map<String, Load> queues = new TreeMap<>();
    state.appIndex().unsettled().stream()
        .filter(app -> app.containers().liveCount() > 0)
        .forEach(app -> queues.merge(app.queue(), Load.of(app.allocated()), Load::plus));
    queues.keySet().stream()
        .sorted(
            Comparator.comparingLong(queue -> -queues.getOrDefault(queue, Load.NONE).memoryBytes()))
        .skip(LARGEST_QUEUES)
        .toList()
        .forEach(queues::remove);
    return new ClusterSample(capacity, allocated, meters.total(), queues);
  }

  /** Takes a sample if a new second has begun, and returns whether it did. */
  public boolean tick(long nowMillis) {
    long second = nowMillis / 1000;
    if (second == lastSecond) {
      return false;
    }
    lastSecond = second;
    ClusterSample sample = now();
    for (Span span : Span.values()) {
      NavigableMap<Long, ClusterSample> samples = samplesOf(span);
      samples.put(second - second % span.stepSeconds(), sample);
      samples.headMap(second - (long) SAMPLES_PER_SPAN * span.stepSeconds()).clear();
      samples.tailMap(second, false).clear(); // The clock may have been set back.
    }
    Map<AppId, Long> before = waitingSinceMillis;
    waitingSinceMillis =
        state.appIndex().unsettled().stream()
            .filter(MetricsHistory::waits)
            .collect(
                toMap(
                    App::id,
                    app ->
                        app.state() == AppState.PENDING
                            ? app.submitted().atMillis()
                            : before.getOrDefault(app.id(), nowMillis)));
    return true;
  }

  private NavigableMap<Long, ClusterSample> samplesOf(Span span) {
    return history.computeIfAbsent(span, first -> new TreeMap<>());
  }

  private static boolean waits(App app) {
    return app.needsMaster() || app.asks().waiting() > 0;
  }
}
