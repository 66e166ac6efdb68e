package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.CustomMaster;
import io.weft.api.Launch;
import io.weft.api.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All apps, nodes and containers. The state changes by {@link #apply applying} entries, and nothing
 * here iterates in hash order, so every copy behaves alike.
 */
public final class ClusterState {
  private final MemoryAccounts accounts = new MemoryAccounts();
  private final Apps apps = new Apps();
  private final LogIndex logs = new LogIndex();
  private final Nodes nodes = new Nodes();
  private final AppsByContainer liveContainers = new AppsByContainer();
  private final Volumes volumes = new Volumes(accounts);
  private final LiveBuses buses = new LiveBuses(accounts);
  private final Bindings bindings = new Bindings();
  private final EventLog events = new EventLog();
  private final BlobIndex blobs = new BlobIndex();
  private final Tenants tenants = new Tenants(accounts, blobs);
  private final ClusterConfig config = new ClusterConfig();
  private final StableAddresses addresses = new StableAddresses();
  private final AlertState alerts = new AlertState(accounts);
  private long lastApp;
  private long lastContainer;

  public Optional<App> findApp(AppId id) {
    return Optional.ofNullable(apps.find(id));
  }

  public App app(AppId id) {
    return requireNonNull(apps.find(id));
  }

  /** Oldest first. */
  public Collection<App> apps() {
    return apps.all();
  }

  /** The indexes of apps, for queries that must not look at every app. */
  public Apps appIndex() {
    return apps;
  }

  public MemoryAccounts accounts() {
    return accounts;
  }

  public Volumes volumes() {
    return volumes;
  }

  public LogIndex logs() {
    return logs;
  }

  public Optional<Node> findNode(String id) {
    return Optional.ofNullable(nodes.find(id));
  }

  public Node node(String id) {
    return requireNonNull(nodes.find(id));
  }

  public Collection<Node> nodes() {
    return nodes.all();
  }

  public Optional<Container> findLive(ContainerId id) {
    return Optional.ofNullable(liveContainers.find(id)).flatMap(app -> app.containers().find(id));
  }

  public List<Container> heldOn(Node node) {
    return node.containers().stream().map(this::live).toList();
  }

  /** The ask behind a task of an app that has not ended. */
  public Optional<Ask> askOf(Container container) {
    return Optional.ofNullable(container.ask())
        .flatMap(app(container.app()).asks()::find)
        .map(Asks.Progress::ask);
  }

  /**
   * What a live container runs. Empty for a built-in master, and until a master has bound a launch.
   */
  public Optional<Launch> launchOf(Container container) {
    if (container.task() == null) {
      return Optional.ofNullable(app(container.app()).spec().master()).map(CustomMaster::launch);
    }
    return askOf(container)
        .map(Ask::launch)
        .or(() -> bindings.find(container.id()).map(bound -> bound.launch));
  }

  /** Whether {@link Entry.LaunchesDropped} would free anything. */
  public boolean hasUnneededLaunches(App app) {
    return !app.launches().besides(app.launchesNeeded(bindings)).isEmpty();
  }

  /** Whether a container's master has yet to bind a launch to it. */
  public boolean isUnlaunched(Container container) {
    return bindings.isAwaited(container.id());
  }

  /** Returns a copy. */
  public List<Container> unlaunched() {
    return bindings.awaited().stream().map(this::live).toList();
  }

  public Collection<Bus> buses() {
    return buses.all();
  }

  /** A batch app has no bus. */
  public Optional<Bus> busOf(AppId id) {
    return buses.of(app(id));
  }

  public BlobIndex blobs() {
    return blobs;
  }

  public StableAddresses addresses() {
    return addresses;
  }

  public Tenants tenants() {
    return tenants;
  }

  /** The last queue file that was applied, if one ever was. */
  public Optional<Entry.QueuesApplied> queues() {
    return config.queues();
  }

  /** The feature level in force. */
  public int featureLevel() {
    return config.featureLevel();
  }

  /** The ids, in the journal's group, of the members that were removed. The oldest is first. */
  public List<String> removedMembers() {
    return config.removedMembers();
  }

  public EventLog events() {
    return events;
  }

  public AlertState alerts() {
    return alerts;
  }

  public AppId nextAppId() {
    return new AppId(lastApp + 1);
  }

  public ContainerId nextContainerId(long epoch) {
    return new ContainerId(epoch, lastContainer + 1);
  }

  public void apply(Entry entry) {
    if (!applyToContainer(entry)
        && !applyToApp(entry)
        && !applyToCluster(entry)
        && !volumes.apply(entry)
        && !tenants.apply(entry)) {
      throw new IllegalArgumentException("no rule applies " + entry);
    }
  }

  public List<Image> snapshot() {
    List<Image> images = new ArrayList<>();
    Consumer<Entry> entries = entry -> images.add(new Image.EntryImage(entry));
    // The level comes first, so that a reader who lacks it stops before anything else.
    entries.accept(new Entry.FeatureLevelRaised(featureLevel()));
    images.add(new Image.Counters(lastApp, lastContainer));
    blobs.snapshotSizes(entries);
    config.snapshot(entries);
    addresses.snapshot(entries);
    nodes.snapshot(images::add);
    apps().forEach(app -> app.snapshot(images::add));
    bindings.snapshot(images::add);
    blobs.snapshotUnreported(entries);
    volumes.snapshot(entries);
    events.snapshot(entries);
    alerts.snapshot(entries);
    tenants.snapshot(entries);
    tenants.usage().snapshot(images::add);
    buses.all().forEach(bus -> bus.snapshot(entries));
    return images;
  }

  public static ClusterState restore(List<Image> snapshot) {
    ClusterState state = new ClusterState();
    snapshot.forEach(state::restoreImage);
    state.apps().stream().filter(App::hasEnded).forEach(state::onEnded);
    state.apps().forEach(app -> app.memory().update());
    return state;
  }

  private boolean applyToContainer(Entry entry) {
    if (entry instanceof Entry.ContainerGranted granted) {
      grant(granted);
    } else if (entry instanceof Entry.ContainerStarted started) {
      update(
          ContainerTransitions.started(
              live(started.container()), started.pid(), started.endpoint()));
    } else if (entry instanceof Entry.ContainerBound bound) {
      bind(bound.container(), bound.launchNumber(), bound.launch());
    } else if (entry instanceof Entry.ContainerReady ready) {
      update(ContainerTransitions.ready(live(ready.container()), ready.healthy()));
    } else if (entry instanceof Entry.StopOrdered stop) {
      update(ContainerTransitions.stopping(live(stop.container()), stop.cause()));
    } else if (entry instanceof Entry.OutputStored output) {
      blobs.onOutputStored(app(live(output.container()).app()), output);
    } else if (entry instanceof Entry.ContainerEnded ended) {
      release(ContainerTransitions.ended(live(ended.container()), ended.atMillis(), ended.exit()));
    } else {
      return false;
    }
    return true;
  }

  private boolean applyToApp(Entry entry) {
    if (entry instanceof Entry.AppSubmitted submitted) {
      lastApp = submitted.app().number();
      add(new App(submitted, MasterRecovery.empty(), 0, accounts));
      blobs.onRevised(app(submitted.app()));
      volumes.onRevised(app(submitted.app()));
    } else if (entry instanceof Entry.OfApp change) {
      app(change.app()).apply(change, bindings);
      if (change instanceof Entry.AppRevised
          || (change instanceof Entry.SourcePinned pinned && pinned.pin().kept())) {
        blobs.onRevised(app(change.app()));
        volumes.onRevised(app(change.app()));
      }
    } else if (entry instanceof Entry.LogsChanged change) {
      logs.apply(app(change.app()), change);
      blobs.onLogsChanged(app(change.app()), change);
      app(change.app()).memory().update();
    } else if (entry instanceof Entry.AppEnded ended) {
      app(ended.app()).end(ended);
      blobs.onRevised(app(ended.app()));
      onEnded(app(ended.app()));
    } else if (entry instanceof Entry.AppForgotten forgotten) {
      blobs.forget(app(forgotten.app()));
      logs.forget(app(forgotten.app()));
      apps.forget(app(forgotten.app()));
    } else {
      return false;
    }
    return true;
  }

  private boolean applyToCluster(Entry entry) {
    if (entry instanceof Entry.EventRecorded recorded) {
      events.add(recorded);
    } else {
      return nodes.apply(entry)
          || buses.apply(entry)
          || config.apply(entry)
          || alerts.apply(entry)
          || addresses.apply(entry);
    }
    return true;
  }

  private void restoreImage(Image image) {
    if (image instanceof Image.Counters counters) {
      lastApp = counters.lastApp();
      lastContainer = counters.lastContainer();
    } else if (image instanceof Image.EntryImage piece) {
      apply(piece.entry());
    } else if (image instanceof Image.UsageImage row) {
      tenants.usage().add(row.day(), row.usage());
    } else if (image instanceof Image.NodeImage node) {
      nodes.restore(node);
    } else if (image instanceof Image.AppImage saved) {
      MasterRecovery recovery =
          new MasterRecovery(saved.checkpoint(), saved.exitsCovered(), saved.uncoveredExits());
      App app = new App(saved.submitted(), recovery, saved.attachments(), accounts);
      add(app);
      app.revise(saved.revisions());
      blobs.onRevised(app);
      Optional.ofNullable(saved.ended()).ifPresent(app::end);
    } else if (image instanceof Image.LaunchImage stored) {
      app(stored.app()).launches().resolve(stored.number(), stored.launch());
    } else if (image instanceof Image.AskImage ask) {
      App app = app(ask.app());
      app.asks().restore(ask, app.launches().resolve(ask.launchNumber(), ask.ask().launch()));
    } else if (image instanceof Image.ContainersImage some) {
      some.containers().forEach(each -> add(app(each.app()), each));
    } else if (image instanceof Image.BindingImage binding) {
      bind(binding.container(), binding.launchNumber(), binding.launch());
    } else {
      throw new IllegalArgumentException("no rule restores " + image);
    }
  }

  private void add(App app) {
    apps.add(app);
    buses.join(app);
  }

  private void add(App app, Container container) {
    app.containers().put(container);
    if (container.exit() == null) {
      liveContainers.add(container.id(), app);
      node(container.node()).hold(container);
    } else {
      blobs.onContainerEnded(app, container);
    }
  }

  private void onEnded(App app) {
    apps.onEnded(app);
    settleIfDone(app);
  }

  private void settleIfDone(App app) {
    if (app.isSettled()) {
      apps.onSettled(app);
      buses.leave(app);
    }
    app.memory().update();
  }

  private void bind(ContainerId container, @Nullable Integer number, @Nullable Launch launch) {
    App app = app(live(container).app());
    bindings.set(container, app.launches().resolve(number, launch));
    app.memory().update();
  }

  private void grant(Entry.ContainerGranted granted) {
    App app = app(granted.app());
    Asks.Progress ask = granted.askKey() == null ? null : app.asks().served(granted.askKey());
    add(app, ContainerTransitions.granted(granted, app, node(granted.node()), ask));
    lastContainer = granted.container().number();
    if (ask == null) {
      app.memory().update();
    } else {
      app.asks().use(ask, 1);
      if (ask.ask().launch() == null) {
        bindings.set(granted.container(), null);
      }
    }
  }

  private void update(Container container) {
    app(container.app()).containers().put(container);
  }

  private void release(Container ended) {
    App app = app(ended.app());
    update(ended);
    blobs.onContainerEnded(app, ended);
    liveContainers.remove(ended.id());
    bindings.drop(ended.id());
    node(ended.node()).release(ended);
    if (ended.task() != null && !app.hasEnded()) {
      app.recovery().addExit(ended.id());
    }
    busOf(app.id()).ifPresent(bus -> bus.dropReceipts(ended.id()));
    settleIfDone(app);
    if (!ended.resources().equals(Resources.NONE)) {
      tenants.usage().record(app, ended);
    }
  }

  private Container live(ContainerId id) {
    return findLive(id).orElseThrow();
  }
}
