package io.weft.engine;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.ContainerState;
import io.weft.api.Exit;
import io.weft.api.Outcome;
import io.weft.api.Task;
import io.weft.engine.Effect.StartContainer;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.AppForgotten;
import io.weft.engine.state.Entry.ContainerEnded;
import io.weft.engine.state.Entry.ContainerStarted;
import io.weft.protocol.Grant;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.NodeOrder;
import java.util.Comparator;

/** Decides what follows when a container or an app starts or ends. */
final class Lifecycle {
  private final Ledger ledger;
  private final ClusterState state;
  private final Limits limits;

  Lifecycle(Ledger ledger, Limits limits) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.limits = limits;
  }

  /** Tells a node to start a container that is granted, and whose app has not ended. */
  void orderStart(Container container) {
    Task task = container.task();
    Grant.Work work =
        task == null
            ? new Grant.BuiltInMaster(state.app(container.app()).submitted().master().name())
            : new Grant.Command(task, state.askOf(container.id()).orElseThrow().launch());
    ledger.emit(
        new StartContainer(
            new Grant(
                container.id(), container.app(), container.node(), container.resources(), work)));
  }

  void orderStop(Container container) {
    ledger.order(container.node(), new NodeOrder.Stop(container.id(), true));
  }

  void containerStarted(Container container, long pid) {
    if (container.state() == ContainerState.GRANTED) {
      ledger.record(new ContainerStarted(container.id(), pid), container.app(), container.id());
    }
  }

  void containerEnded(Container container, Exit exit, long nowMillis) {
    Container ended =
        ledger.record(
            new ContainerEnded(container.id(), exit, nowMillis), container.app(), container.id());
    App app = state.app(container.app());
    if (app.hasEnded()) {
      return;
    }
    if (container.task() != null) {
      app.containers().master().ifPresent(master -> tell(master, new MasterEvent.Exited(ended)));
    } else if (app.containers().masterFailures() >= limits.masterAttempts()) {
      String reason =
          "its master failed "
              + app.containers().masterFailures()
              + " times; the last one "
              + exit.message();
      endApp(app, Outcome.failed(1, reason), nowMillis);
    }
  }

  /** The app's containers keep their resources until their nodes report them ended. */
  void endApp(App app, Outcome outcome, long nowMillis) {
    if (app.hasEnded()) {
      return; // A final state never changes, and clients retry.
    }
    ledger.record(new AppEnded(app.id(), outcome, nowMillis), app.id());
    app.containers().live().forEach(this::orderStop);
  }

  void tell(Container master, MasterEvent event) {
    ledger.order(master.node(), new NodeOrder.ToMaster(master.id(), event));
  }

  /**
   * Forgets those that ended longest ago. The last to end always stays, for the client that waits
   * on it.
   */
  void forgetOldApps() {
    int apps = state.endedApps().size();
    long containers =
        state.endedApps().stream().mapToLong(app -> app.containers().all().size()).sum();
    if (!overLimit(apps, containers)) {
      return;
    }
    Comparator<App> byEnd = Comparator.comparingLong(app -> requireNonNull(app.ended()).atMillis());
    for (App app : state.endedApps().stream().filter(App::isSettled).sorted(byEnd).toList()) {
      if (apps > 1 && overLimit(apps, containers)) {
        apps--;
        containers -= app.containers().all().size();
        ledger.record(new AppForgotten(app.id()));
      }
    }
  }

  private boolean overLimit(int apps, long containers) {
    return apps > limits.finishedApps() || containers > Limits.FINISHED_CONTAINERS;
  }
}
