package io.weft.engine.scheduling;

import io.weft.api.AppId;
import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueInfo;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.NodeNeeds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An app that holds or requests containers, as the scheduler sees it. */
final class SchedulerApp extends Schedulable implements AppInfo {
  final App state;
  final SchedulerQueue queue;

  final SchedulerQueue.QueueUser queueUser;

  /** Whether the limits on running apps have let the app start. */
  boolean running;

  /** Whether the app is skipped because its user is over the queue's user limit. */
  boolean heldBack;

  /** The most urgent first. */
  List<PendingRequest> requests = List.of();

  /** The successors of the app's singletons, which the master asks for only once they have room. */
  List<PendingRequest> unasked = List.of();

  /** The room that is kept for the app's next instances. It counts as allocated. */
  Resources kept = Resources.NONE;

  /** When the first of the app's paused asks is due, if it has any. */
  long resumesAtMillis;

  private final int priority;
  private long versionRead = -1;
  private int levelRead;
  private long unsuitableRead;
  private boolean hadNode;

  SchedulerApp(App state, SchedulerQueue queue) {
    super(state.id().number());
    this.state = state;
    this.queue = queue;
    this.queueUser = queue.users.computeIfAbsent(state.user(), SchedulerQueue.QueueUser::new);
    this.priority = state.priority();
  }

  @Override
  public AppId id() {
    return state.id();
  }

  @Override
  public String user() {
    return queueUser.name;
  }

  @Override
  public QueueInfo queue() {
    return queue;
  }

  @Override
  public int priority() {
    return priority;
  }

  /**
   * Whether the app still has this queue and priority. If not, it must be removed and added again.
   */
  boolean isCurrent() {
    return priority == state.priority() && queue.path().equals(state.queue());
  }

  /** Sets {@link #usage} from the state. */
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

  /** Brings {@link #requests} up to date. A request that stays open keeps its timers. */
  void refreshRequests(Shapes shapes, UnaryOperator<Resources> counted) {
    // A grant seldom changes which asks are open.
    long version = requestsVersion();
    boolean hasSameNeeds = !readNeeds(shapes);
    if (version == versionRead && hasSameNeeds) {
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
      // The key of a forgotten ask may have been used again for another ask.
      if (request == null || !Objects.equals(request.ask, ask) || !hasSameNeeds) {
        Shape shape = shapeOf(ask, shapes, counted);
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

  /** Returns whether what the app needs of a node has changed since the last call. */
  private boolean readNeeds(Shapes shapes) {
    int level = state.featureLevel();
    boolean hasNode = shapes.hasNode(user());
    long unsuitable = state.unsuitableNodes().changes();
    boolean changed = level != levelRead || hasNode != hadNode || unsuitable != unsuitableRead;
    levelRead = level;
    hadNode = hasNode;
    unsuitableRead = unsuitable;
    return changed;
  }

  private long requestsVersion() {
    return running ? 2 * state.asks().version() + (state.needsMaster() ? 1 : 0) : -1;
  }

  /** Without an ask, it is the shape of the master's container. */
  private Shape shapeOf(
      Asks.@Nullable Progress ask, Shapes shapes, UnaryOperator<Resources> counted) {
    Resources size = ask == null ? state.submitted().master().resources() : ask.size();
    NodeNeeds needs = ask == null ? NodeNeeds.ofMaster(state) : NodeNeeds.of(state, ask.ask());
    return new Shape(counted.apply(size), shapes.shared(needs), ask == null);
  }

  /** The shapes that the app would accept now. */
  Mask requestedShapes() {
    Mask shapes = Mask.NONE;
    for (PendingRequest request : requests) {
      shapes = heldBack || request.deferred ? shapes : shapes.or(request.mask);
    }
    return shapes;
  }

  /** The most urgent request with one of these shapes. The app's mask must intersect them. */
  PendingRequest first(Mask shapes) {
    for (PendingRequest request : requests) {
      if (!request.deferred && request.mask.intersects(shapes)) {
        return request;
      }
    }
    throw new IllegalStateException(id() + " is a candidate for a shape that it does not request");
  }
}
