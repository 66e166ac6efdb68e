package io.weft.engine.scheduling;

import io.weft.api.AppId;
import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueInfo;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An app that holds or wants something, as its queue sees it. */
final class SchedulerApp extends Schedulable implements AppInfo {
  final App state;
  final SchedulerQueue queue;

  final SchedulerQueue.Member member;

  /** What its queues have counted for it. */
  final ResourceUsage usage = new ResourceUsage();

  /** Whether the limits on running apps have let it in. */
  boolean running;

  /** Out of line, because its user is over the limit. */
  boolean heldBack;

  /** The most urgent first. */
  List<PendingRequest> requests = List.of();

  /** The successors of its singletons that it can ask for only once they have room. */
  List<PendingRequest> unasked = List.of();

  /** The room that is kept for its services' next instances. It counts as allocated. */
  Resources kept = Resources.NONE;

  /** When the first of its paused asks is due, while it has one. */
  long resumesAtMillis;

  private final int priority;
  private long versionRead = -1;

  SchedulerApp(App state, SchedulerQueue queue) {
    super(state.id().number());
    this.state = state;
    this.queue = queue;
    this.member = queue.members.computeIfAbsent(state.user(), SchedulerQueue.Member::new);
    this.priority = state.priority();
  }

  @Override
  public AppId id() {
    return state.id();
  }

  @Override
  public String user() {
    return member.name;
  }

  @Override
  public QueueInfo queue() {
    return queue;
  }

  @Override
  public int priority() {
    return priority;
  }

  @Override
  public Resources allocated() {
    return usage.allocated.value();
  }

  @Override
  public Resources waiting() {
    return usage.pending.value();
  }

  /** Whether it is still in this queue at this priority. If not, it has to come anew. */
  boolean isCurrent() {
    return priority == state.priority() && queue.path().equals(state.queue());
  }

  /** Sets its tally to what the state says now. */
  void count() {
    usage.clear();
    usage.allocated.add(state.containers().allocated(), 1);
    usage.allocated.add(kept, 1);
    usage.apps = state.hasEnded() ? 0 : 1;
    usage.runningApps = running ? usage.apps : 0;
    usage.pending.add(state.asks().waitingSize(), usage.runningApps);
    for (int index = 0; index < unasked.size(); index++) {
      usage.pending.add(unasked.get(index).shape.size(), 1);
    }
    if (state.containers().hasMaster()) {
      usage.masters.add(state.submitted().master().resources(), 1);
    } else if (running && state.needsMaster()) {
      usage.pending.add(state.submitted().master().resources(), 1);
    }
  }

  /** Brings its wants up to date. One that goes on keeps its clocks. */
  void readWants(Shapes shapes, UnaryOperator<Resources> counted) {
    // A grant seldom changes which asks are open.
    long version = running ? 2 * state.asks().version() + (state.needsMaster() ? 1 : 0) : -1;
    if (version == versionRead) {
      return;
    }
    versionRead = version;
    List<Asks.@Nullable Progress> asks = new ArrayList<>();
    if (running) {
      asks.addAll(state.asks().heads());
      if (state.needsMaster()) {
        asks.add(null);
      }
    }
    Map<@Nullable String, PendingRequest> before = new HashMap<>(2 * requests.size());
    for (PendingRequest request : requests) {
      request.open = false;
      before.put(request.key(), request);
    }
    List<PendingRequest> now = new ArrayList<>(asks.size());
    for (Asks.Progress ask : asks) {
      PendingRequest request = before.get(ask == null ? null : ask.ask().key());
      // A key that was forgotten may have come back with another ask.
      if (request == null || !Objects.equals(request.ask, ask)) {
        Shape shape =
            ask == null
                ? new Shape(counted.apply(state.submitted().master().resources()), List.of(), true)
                : new Shape(counted.apply(ask.size()), ask.ask().placement().labels(), false);
        request = new PendingRequest(this, shape, shapes.acquire(shape), ask);
      }

      request.open = true;
      now.add(request);
    }
    for (PendingRequest request : requests) {
      if (!request.open) {
        shapes.release(request.shape);
      }
    }
    now.sort(PendingRequest::byUrgency);
    requests = now;
  }

  /** The shapes that it would take now. */
  Mask wanted() {
    Mask wanted = Mask.NONE;
    for (PendingRequest request : requests) {
      wanted = heldBack || request.deferred ? wanted : wanted.or(request.mask);
    }
    return wanted;
  }

  /** There is one, if its mask meets {@code shapes}. */
  PendingRequest first(Mask shapes) {
    for (PendingRequest request : requests) {
      if (!request.deferred && request.mask.intersects(shapes)) {
        return request;
      }
    }
    throw new IllegalStateException(id() + " is in line for a shape that it does not want");
  }
}
