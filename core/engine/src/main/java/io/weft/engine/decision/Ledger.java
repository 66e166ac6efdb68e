package io.weft.engine.decision;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppProgress;
import io.weft.api.Container;
import io.weft.engine.decision.Effect.SendOrder;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.traffic.TrafficMeters;
import io.weft.protocol.Footprint;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.session.NodeOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The only way to change the state. The ledger applies each entry at once, and collects the entries
 * and effects of the open decision until {@link #close}. It also notes which apps and nodes have
 * changed, for the scheduler, the proxies and followers.
 */
public final class Ledger {
  private final ClusterState state;
  private final StateQuota quota;
  private final List<Entry> entries = new ArrayList<>();
  private final List<Effect> effects = new ArrayList<>();
  private final Set<AppId> unpublished = new LinkedHashSet<>();
  private final Map<AppId, AppProgress> progress = new HashMap<>();
  private final Map<AppId, ChangeFeed> feeds = new HashMap<>();
  private final Changes<AppId> appsToRank = new Changes<>();
  private final Changes<AppId> appsToRoute = new Changes<>();
  private final Changes<String> nodesToIndex = new Changes<>();
  private final EventRecorder events = new EventRecorder(this);
  private final UsageMeters meters = new UsageMeters();
  private final ImagePulls pulls = new ImagePulls(this);
  private final TrafficMeters traffic;
  private Consumer<Entry> observer = entry -> {};
  private Consumer<Container> containerObserver = container -> {};
  private long changes;

  public Ledger(ClusterState state, StateLimits limits) {
    this.state = state;
    this.traffic = new TrafficMeters(state);
    this.quota = new StateQuota(state.accounts(), limits);
  }

  public StateQuota quota() {
    return quota;
  }

  public ClusterState state() {
    return state;
  }

  public UsageMeters meters() {
    return meters;
  }

  public ImagePulls pulls() {
    return pulls;
  }

  public TrafficMeters traffic() {
    return traffic;
  }

  public EventRecorder events() {
    return events;
  }

  /** A counter that rises with every change that a reader could see, journaled or not. */
  public long changes() {
    return changes;
  }

  public void changed() {
    changes++;
  }

  public void record(Entry entry) {
    state.apply(entry);
    entries.add(entry);
    changed();
    observer.accept(entry);
  }

  /**
   * Sets who sees each entry once it is applied, and who sees each container that an entry has
   * changed. Both may add entries to the same decision.
   */
  public void observe(Consumer<Entry> ofEntries, Consumer<Container> ofContainers) {
    observer = ofEntries;
    containerObserver = ofContainers;
  }

  /** Records an entry that changes what an app wants or shows. */
  public void record(Entry entry, AppId app) {
    record(entry);
    appsToRank.add(app);
    markUnpublished(app);
    App changed = state.app(app);
    if (changed.spec().hasServices() || changed.isProxy()) {
      appsToRoute.add(app);
    }
    if (entry instanceof Entry.AppEnded) {
      changed.memory().addUnjournaled(-Footprint.of(progress.remove(app)));
    }
  }

  private void markUnpublished(AppId app) {
    if (feeds.containsKey(app)) {
      unpublished.add(app);
    }
  }

  /**
   * Adds a follower. The app's changes go into a {@link ChangeFeed} until its last follower has
   * left.
   */
  public void follow(AppId app) {
    feeds.computeIfAbsent(app, first -> new ChangeFeed()).addFollower();
  }

  public void unfollow(AppId app) {
    if (feedOf(app).removeFollower()) {
      feeds.remove(app);
    }
  }

  public ChangeFeed feedOf(AppId followed) {
    return requireNonNull(feeds.get(followed));
  }

  /** Records an entry that changes a container, and returns the changed container. */
  Container record(Entry entry, Container container) {
    record(entry, container.app());
    Container changed = state.app(container.app()).containers().get(container.id());
    publish(changed);
    nodeChanged(changed.node());
    containerObserver.accept(changed);
    return changed;
  }

  /** Makes a change to a container visible to readers and to the app's followers. */
  public void publish(Container container) {
    changed();
    ChangeFeed feed = feeds.get(container.app());
    if (feed != null) {
      feed.changed(state.app(container.app()), container.id());
      unpublished.add(container.app());
    }
  }

  /** Keeps the progress that an app's master has reported. Progress is never journaled. */
  public void setProgress(App app, AppProgress latest) {
    app.memory()
        .addUnjournaled(Footprint.of(latest) - Footprint.of(progress.put(app.id(), latest)));
    publish(app.id());
  }

  /** Makes a change to an app's summary visible to readers and to the app's followers. */
  public void publish(AppId app) {
    changed();
    markUnpublished(app);
  }

  public @Nullable AppProgress progressOf(App app) {
    return progress.get(app.id());
  }

  /** Tells the scheduler that other nodes suit an app now. */
  public void needsChanged(AppId app) {
    appsToRank.add(app);
    changed();
  }

  public void nodeChanged(String node) {
    nodesToIndex.add(node);
    changed();
  }

  public void emit(Effect effect) {
    effects.add(effect);
  }

  public void order(String node, NodeOrder order) {
    emit(new SendOrder(node, order));
  }

  public void answer(Container caller, DataAnswer answer) {
    order(caller.node(), new NodeOrder.DataAnswered(caller.id(), answer));
  }

  public int entryCount() {
    return entries.size();
  }

  public @Nullable AppId nextAppToRank() {
    return appsToRank.next();
  }

  public @Nullable AppId nextAppToRoute() {
    return appsToRoute.next();
  }

  public @Nullable String nextNodeToIndex() {
    return nodesToIndex.next();
  }

  /** Ends the open decision, and returns it with its reply. */
  public <R> Decision<R> close(R reply) {
    unpublished.forEach(app -> emit(new Effect.WakeFollowers(app)));
    Decision<R> decision = new Decision<>(List.copyOf(entries), List.copyOf(effects), reply);
    unpublished.clear();
    entries.clear();
    effects.clear();
    return decision;
  }

  /** A queue that holds each changed item once, in the order of their first changes. */
  private static final class Changes<T> {
    private final Deque<T> order = new ArrayDeque<>();
    private final Set<T> waiting = new HashSet<>();

    void add(T changed) {
      if (waiting.add(changed)) {
        order.add(changed);
      }
    }

    @Nullable T next() {
      T first = order.poll();
      waiting.remove(first);
      return first;
    }
  }
}
