package io.weft.engine.decision;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Task;
import io.weft.engine.decision.Effect.StartContainer;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.ContainerEnded;
import io.weft.engine.state.Entry.ContainerStarted;
import io.weft.engine.state.InstanceSlot;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.Node;
import io.weft.protocol.Caller;
import io.weft.protocol.Grant;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides what follows when a container or an app starts or ends. */
public final class Lifecycle {
  public static final Exit KILLED_BEFORE_START =
      Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, "was killed before it started");

  private final Ledger ledger;
  private final ClusterState state;
  private final EngineLimits limits;
  private final HeldOrders held = new HeldOrders();
  private long unlaunchedStops;
  private final SecretFiller secrets;

  public Lifecycle(Ledger ledger, EngineLimits limits) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.limits = limits;
    this.secrets = new SecretFiller(state);
  }

  /**
   * Records a grant, and starts the container unless its master has yet to choose the work. A null
   * ask means the master's own container.
   */
  public void grant(App app, @Nullable Ask ask, Entry.ContainerGranted grant) {
    ledger.record(grant);
    Container container = app.containers().get(grant.container());
    ledger.publish(container);
    if (ask != null && app.isWatched()) {
      notifyMaster(app, new MasterEvent.Changed(container));
    }
    if (ask == null) {
      orderStart(container);
    } else if (ask.launch() == null) {
      notifyMaster(app, new MasterEvent.Granted(container));
    } else if (app.isProxy() || usesServices(ask.launch())) {
      orderStart(container);
    } else {
      orderStart(
          container,
          new Grant.Command(requireNonNull(container.task()), ask.launch(), app.busId(), false),
          Map.of());
    }
  }

  /** Tells a node to start a container that is granted, and whose app has not ended. */
  public void orderStart(Container container) {
    if (state.launchOf(container).filter(Lifecycle::usesServices).isPresent()) {
      held.addStart(container.id());
    } else {
      releaseStart(container, Map.of());
    }
  }

  /** Orders a start that waits no longer. {@code addresses} become the container's variables. */
  public void releaseStart(Container container, Map<String, String> addresses) {
    App app = state.app(container.app());
    MasterSpec master = app.submitted().master();
    if (app.isProxy()) {
      orderStart(container, new Grant.Proxy(), addresses);
    } else if (container.task() == null && !master.isCustom()) {
      orderStart(container, new Grant.BuiltInMaster(master.name()), addresses);
    } else {
      Task task =
          requireNonNullElse(
              container.task(),
              new Task("master", 0, 1, Math.max(1, app.containers().masterAttempts())));
      state
          .launchOf(container)
          .ifPresent(
              launch ->
                  orderStart(
                      container,
                      new Grant.Command(task, launch, app.busId(), container.task() == null),
                      addresses));
    }
  }

  private void orderStart(Container container, Grant.Work work, Map<String, String> addresses) {
    App app = state.app(container.app());
    String due = app.scheduledTime();
    // Only services use addresses, and they have no schedule.
    Map<String, String> variables = due == null ? addresses : Map.of("WEFT_SCHEDULED_TIME", due);
    ledger.emit(
        new StartContainer(
            new Grant(
                container.id(),
                container.app(),
                app.user(),
                container.node(),
                container.resources(),
                secrets.fill(container.app(), work),
                variables)));
    orderExtension(container);
  }

  /** Tells a container's node of its time limit, if that is longer than its launch says. */
  public void orderExtension(Container container) {
    App app = state.app(container.app());
    if (app.extended() != null && state.node(container.node()).takesExtensions()) {
      state
          .launchOf(container)
          .flatMap(app::timeLimitOf)
          .ifPresent(
              limit -> ledger.order(container.node(), new NodeOrder.Extend(container.id(), limit)));
    }
  }

  public HeldOrders held() {
    return held;
  }

  private static boolean usesServices(Launch launch) {
    return launch.serving() != null && !launch.serving().uses().isEmpty();
  }

  /** How many stops have been ordered for containers whose master has not launched them yet. */
  public long unlaunchedStops() {
    return unlaunchedStops;
  }

  /** The stop of an instance that may be getting requests is held for the proxies. */
  public void orderStop(Container container) {
    Endpoint endpoint = container.endpoint();
    if (container.becameReady()
        && endpoint != null
        && !endpoint.ports().isEmpty()
        && state.app(container.app()).spec().hasServices()) {
      held.addStop(container.id());
    } else {
      releaseStop(container);
    }
  }

  public void releaseStop(Container container) {
    orderStop(container, null);
  }

  private void orderStop(Container container, @Nullable Duration grace) {
    unlaunchedStops += state.isUnlaunched(container) ? 1 : 0;
    ledger.order(container.node(), new NodeOrder.Stop(container.id(), grace));
  }

  /** Stops one container of an app that goes on. */
  public void stop(Container container) {
    stop(
        container,
        state.node(container.node()).isDraining() ? ExitCause.DRAINED : ExitCause.KILLED);
  }

  public void stop(Container container, ExitCause cause) {
    if (recordStop(container, cause)) {
      orderStop(container);
    }
  }

  /**
   * Stops a container to take its resources back. Even a container that is already stopping gets no
   * longer than {@code grace}.
   */
  public void preempt(Container container, Duration grace) {
    recordStop(container, ExitCause.PREEMPTED);
    orderStop(container, grace);
  }

  /** Records why a container must stop. Returns false if the container is stopping already. */
  private boolean recordStop(Container container, ExitCause cause) {
    if (container.stopCause() != null || state.app(container.app()).hasEnded()) {
      return false;
    }
    change(new Entry.StopOrdered(container.id(), cause), container);
    return true;
  }

  public void containerStarted(Container container, NodeEvent.Started started) {
    if (container.state() == ContainerState.GRANTED) {
      Container running =
          ledger.record(
              new ContainerStarted(container.id(), started.pid(), started.endpoint()), container);
      App app = state.app(container.app());
      // Stragglers are timed from their start. No other master needs an event for each one.
      if (running.task() != null
          && app.isWatched()
          && app.spec().tasks().stream().anyMatch(task -> task.rules().speculate())) {
        notifyMaster(app, new MasterEvent.Changed(running));
      }
    }
  }

  public void containerReady(Container container, boolean healthy) {
    if (!container.becameReady() || (healthy && !container.becameHealthy())) {
      change(new Entry.ContainerReady(container.id(), healthy), container);
    }
  }

  /** Records a change to a container, and notifies the master if it watches its containers. */
  private void change(Entry entry, Container container) {
    Container changed = ledger.record(entry, container);
    App app = state.app(container.app());
    if (changed.task() != null && app.isWatched()) {
      notifyMaster(app, new MasterEvent.Changed(changed));
    }
  }

  public void containerEnded(Container container, Exit reported, long nowMillis) {
    Exit exit = withStopCause(container, reported, state.app(container.app()));
    ledger.meters().ended(container, exit.cause());
    ledger.pulls().onEnded(container);
    Container ended = ledger.record(new ContainerEnded(container.id(), exit, nowMillis), container);
    ledger.traffic().onEnded(ended);
    App app = state.app(container.app());
    if (app.hasEnded()) {
      return;
    }
    if (container.task() != null) {
      notifyMaster(app, new MasterEvent.Exited(ended));
    } else if (exit.isImageRefused()) {
      endApp(app, Outcome.failed(exit.code(), "its master " + exit.message()), nowMillis);
    } else if (app.containers().masterFailures() >= limits.masterAttempts()) {
      String reason =
          "its master failed "
              + app.containers().masterFailures()
              + " times; the last one "
              + exit.message();
      endApp(app, Outcome.failed(1, reason), nowMillis);
    }
  }

  public void killApp(Caller caller, App app, long nowMillis) {
    endApp(
        app,
        new Outcome(AppState.KILLED, Exit.CODE_KILLED, "killed by " + caller.user()),
        nowMillis);
    ledger.events().recordAction(caller, "killed", app, "was killed", nowMillis);
  }

  /** Ends an app as failed, unless the app has ended or is forgotten. */
  public void failApp(AppId id, String reason, long nowMillis) {
    state.findApp(id).ifPresent(app -> endApp(app, Outcome.failed(1, reason), nowMillis));
  }

  /**
   * Ends an app and stops its containers, which keep their resources until their nodes report their
   * exits.
   */
  public void endApp(App app, Outcome outcome, long nowMillis) {
    if (app.hasEnded()) {
      return; // A final state never changes, and clients retry.
    }
    ledger.record(new AppEnded(app.id(), outcome, nowMillis), app.id());
    if (outcome.state() != AppState.KILLED) {
      String kind = outcome.state().name().toLowerCase(Locale.ROOT);
      ledger
          .events()
          .record(
              app,
              kind,
              outcome.message().isEmpty() ? kind : kind + ": " + outcome.message(),
              nowMillis);
    }
    app.containers().live().forEach(this::orderStop);
  }

  /** Tells the masters that users have written about a change to a node. */
  public void notifyMastersOfNode(Node node) {
    MasterEvent news = new MasterEvent.NodeChanged(node.info());
    state.appIndex().unsettled().stream()
        .filter(app -> app.spec().master() != null && !app.hasEnded())
        .forEach(app -> notifyMaster(app, news));
  }

  /**
   * Sends an event to an app's master. If the app has no master at present, the next master learns
   * the whole state when it registers.
   */
  public void notifyMaster(App app, MasterEvent event) {
    if (app.attachments() > 0) {
      ledger.emit(new Effect.NotifyExternalMaster(app.id(), app.attachments(), event));
    }
    app.containers()
        .master()
        .filter(master -> !app.hasEnded() && state.node(master.node()).understands(app))
        .ifPresent(
            master -> ledger.order(master.node(), new NodeOrder.ToMaster(master.id(), event)));
  }

  /** Forgets a service's oldest exits and asks, in batches, once the master does not need them. */
  public void trimHistory(App app) {
    Set<ContainerId> needed = new HashSet<>(app.recovery().uncoveredExits());
    InstanceSlot.of(app).forEach(slot -> needed.add(slot.holder().id()));
    List<ContainerId> ended =
        app.containers().all().stream()
            .filter(
                each -> each.exit() != null && each.task() != null && !needed.contains(each.id()))
            .sorted(Comparator.comparingLong(each -> requireNonNull(each.endedAtMillis())))
            .map(Container::id)
            .toList();
    Set<String> inUse =
        app.containers().liveTasks().stream().map(Container::ask).collect(Collectors.toSet());
    List<String> spent =
        app.asks().all().stream()
            .filter(each -> !each.isOpen())
            .map(each -> each.ask().key())
            .filter(key -> !inUse.contains(key))
            .toList();
    if (Math.max(ended.size(), spent.size()) > 2 * EngineLimits.ENDED_INSTANCES_PER_APP) {
      ledger.record(new Entry.HistoryTrimmed(app.id(), allButNewest(ended), allButNewest(spent)));
    }
  }

  /**
   * Puts the reason for a stop into an exit. The node knows only that it was told to stop the
   * container.
   */
  private static Exit withStopCause(Container container, Exit reported, App app) {
    if (container.task() == null
        && reported.cause() == ExitCause.KILLED
        && app.hasEnded()
        && app.state() != AppState.KILLED) {
      return new Exit(ExitCause.EXITED, 0, "exited with code 0", reported.usage());
    }
    ExitCause cause = container.stopCause();
    if (cause == null || cause == ExitCause.KILLED || reported.cause() != ExitCause.KILLED) {
      return reported;
    }
    return new Exit(
        cause,
        reported.code(),
        switch (cause) {
          case DRAINED -> "was drained from " + container.node();
          case REPLACED -> "was replaced";
          case SCALED_DOWN -> "was no longer wanted";
          default -> "was preempted for a queue below its share";
        },
        reported.usage(),
        reported.saved(),
        false);
  }

  private static <T> List<T> allButNewest(List<T> oldestFirst) {
    return List.copyOf(
        oldestFirst.subList(
            0, Math.max(0, oldestFirst.size() - EngineLimits.ENDED_INSTANCES_PER_APP)));
  }
}
