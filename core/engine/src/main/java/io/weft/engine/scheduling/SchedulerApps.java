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
 * Follows the state's apps into their queues, and lets them run as the limits on running apps
 * allow.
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
  private boolean oneHasLeft;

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

  /** With no state, the app has been forgotten. */
  void update(AppId id, @Nullable App state) {
    SchedulerApp app = byId.get(id);
    if (app != null) {
      pausing.remove(app);
    }
    if (app != null && (state == null || state.isSettled() || !app.isCurrent())) {
      stop(app);
      app.readWants(shapes, policy::counted);
      queues.leave(app);
      byId.remove(id);
      app = null;
    }
    if (state == null || state.isSettled()) {
      return;
    }
    if (app == null) {
      app = queues.enter(state);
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
    read(app);
  }

  /** Puts the asks in line whose pause is over. */
  void resumeDue(long nowMillis) {
    while (!pausing.isEmpty() && pausing.first().resumesAtMillis <= nowMillis) {
      SchedulerApp app = pausing.first();
      app.state.asks().resumeDue(nowMillis);
      update(app.id(), app.state);
    }
  }

  /** Call it once the queues have their rules. */
  void startThoseThatMay() {
    if (arrived.isEmpty() && !oneHasLeft) {
      return;
    }
    List<SchedulerApp> live =
        arrived.stream()
            .filter(app -> !app.state.hasEnded() && app.equals(byId.get(app.id())))
            .toList();
    // One that has begun goes on whatever the limits are now, or a takeover could stall it.
    live.stream().filter(app -> !app.state.containers().all().isEmpty()).forEach(this::start);
    live.stream().filter(app -> !app.running).forEach(waiting::add);
    for (SchedulerApp app : oneHasLeft || live.size() > 1 ? List.copyOf(waiting) : live) {
      if (!app.running
          && fullQueueOf(app) == null
          && runningOf(app.user()) < policy.maxRunningApps(app.user())) {
        start(app);
      }
    }
    arrived.clear();
    oneHasLeft = false;
  }

  /** The nearest of its queues that runs as many apps as it may. */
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
    read(app);
  }

  private void stop(SchedulerApp app) {
    waiting.remove(app);
    if (app.running) {
      app.running = false;
      runningByUser.computeIfPresent(app.user(), (user, count) -> count == 1 ? null : count - 1);
      oneHasLeft = true;
    }
  }

  /** Call it after any change to an app that stays where it is. */
  void read(SchedulerApp app) {
    queues.recount(app);
    app.readWants(shapes, policy::counted);
    queues.reposition(app);
  }
}
