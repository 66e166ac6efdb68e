package io.weft.engine.scheduling;

import io.weft.api.AppId;
import io.weft.engine.state.App;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link SchedulerApp} in its queue for each unsettled app of the state, and starts apps as
 * the limits on running apps allow.
 */
final class SchedulerApps {
  private final Map<AppId, SchedulerApp> byId = new HashMap<>();
  private final Map<String, Integer> runningByUser = new HashMap<>();
  private final NavigableSet<SchedulerApp> waiting =
      new TreeSet<>(
          Comparator.comparingLong((SchedulerApp app) -> -(long) app.priority())
              .thenComparing(SchedulerApp::id));
  private final NavigableSet<SchedulerApp> pausing =
      new TreeSet<>(
          Comparator.comparingLong((SchedulerApp app) -> app.resumesAtMillis)
              .thenComparing(SchedulerApp::id));
  private final List<SchedulerApp> arrived = new ArrayList<>();
  private final QueueTree queues;
  private final Shapes shapes;
  private final GuardedPolicy policy;
  private boolean anAppHasStopped;

  SchedulerApps(QueueTree queues, Shapes shapes, GuardedPolicy policy) {
    this.queues = queues;
    this.shapes = shapes;
    this.policy = policy;
  }

  @Nullable SchedulerApp find(AppId id) {
    return byId.get(id);
  }

  int runningOf(String user) {
    return runningByUser.getOrDefault(user, 0);
  }

  /** The state is null if the app has been forgotten. */
  void update(AppId id, @Nullable App state) {
    SchedulerApp app = byId.get(id);
    if (app != null) {
      pausing.remove(app);
    }
    if (app != null && (state == null || state.isSettled() || !app.isCurrent())) {
      stop(app);
      app.refreshRequests(shapes, policy::counted);
      queues.remove(app);
      byId.remove(id);
      app = null;
    }
    if (state == null || state.isSettled() || state.isProxy()) {
      return;
    }
    if (app == null) {
      app = queues.add(state);
      byId.put(id, app);
      arrived.add(app);
    }
    if (state.hasEnded()) {
      stop(app);
    }
    if (!state.asks().paused().isEmpty()) {
      app.resumesAtMillis = state.asks().paused().first().dueMillis();
      pausing.add(app);
    }
    refresh(app);
  }

  /** Makes the asks whose pause is over pending again. */
  void resumeDue(long nowMillis) {
    while (!pausing.isEmpty() && pausing.first().resumesAtMillis <= nowMillis) {
      SchedulerApp app = pausing.first();
      app.state.asks().resumeDue(nowMillis);
      update(app.id(), app.state);
    }
  }

  /** Call this only after the queues have their rules. */
  void startWithinLimits() {
    if (arrived.isEmpty() && !anAppHasStopped) {
      return;
    }
    List<SchedulerApp> live =
        arrived.stream()
            .filter(app -> !app.state.hasEnded() && app.equals(byId.get(app.id())))
            .toList();
    // An app that has had containers goes on whatever the limits, or a takeover could stall it.
    live.stream().filter(app -> !app.state.containers().all().isEmpty()).forEach(this::start);
    live.stream().filter(app -> !app.running).forEach(waiting::add);
    for (SchedulerApp app : anAppHasStopped || live.size() > 1 ? List.copyOf(waiting) : live) {
      if (!app.running
          && fullQueueOf(app) == null
          && runningOf(app.user()) < policy.maxRunningApps(app.user())) {
        start(app);
      }
    }
    arrived.clear();
    anAppHasStopped = false;
  }

  /** The nearest queue above an app that already runs as many apps as it may, or null. */
  static @Nullable SchedulerQueue fullQueueOf(SchedulerApp app) {
    for (SchedulerQueue queue : app.queue.upwards) {
      if (queue.usage.runningApps >= queue.rules.maxRunningApps()) {
        return queue;
      }
    }
    return null;
  }

  private void start(SchedulerApp app) {
    waiting.remove(app);
    app.running = true;
    runningByUser.merge(app.user(), 1, Integer::sum);
    refresh(app);
  }

  private void stop(SchedulerApp app) {
    waiting.remove(app);
    if (app.running) {
      app.running = false;
      runningByUser.computeIfPresent(app.user(), (user, count) -> count == 1 ? null : count - 1);
      anAppHasStopped = true;
    }
  }

  /** Call this after any change to an app that keeps its queue and priority. */
  void refresh(SchedulerApp app) {
    queues.recount(app);
    app.refreshRequests(shapes, policy::counted);
    queues.reposition(app);
  }
}
