package io.weft.engine;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.engine.state.App;
import io.weft.engine.state.AppContainers;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Entry.AskAdded;
import io.weft.engine.state.Entry.CheckpointSaved;
import io.weft.engine.state.Handover;
import io.weft.protocol.MasterCall;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.Problem;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Answers masters. */
final class MasterCalls {
  private final Ledger ledger;
  private final ClusterState state;
  private final Admission admission;
  private final Lifecycle lifecycle;
  private final Rollouts rollouts;
  private final Placer placer;

  MasterCalls(
      Ledger ledger, Admission admission, Lifecycle lifecycle, Rollouts rollouts, Placer placer) {
    this.placer = placer;
    this.rollouts = rollouts;
    this.ledger = ledger;
    this.state = ledger.state();
    this.admission = admission;
    this.lifecycle = lifecycle;
  }

  void answer(String node, NodeEvent.FromMaster relayed, long nowMillis) {
    Problem problem = null;
    try {
      Container master =
          state
              .findLive(relayed.container())
              .filter(container -> container.task() == null && container.node().equals(node))
              .orElseThrow(
                  () ->
                      new Refusal(
                          Refusal.Kind.FORBIDDEN,
                          relayed.container() + " is not an app's current master"));
      dispatch(state.app(master.app()), relayed.call(), nowMillis);
    } catch (Refusal refusal) {
      problem = Problem.of(refusal);
    }
    ledger.order(
        node,
        new NodeOrder.ToMaster(
            relayed.container(), new MasterEvent.Answered(relayed.number(), problem)));
  }

  void dispatch(App app, MasterCall call, long nowMillis) {
    if (call instanceof MasterCall.Finish finish) {
      lifecycle.endApp(app, finish.outcome(), nowMillis);
    } else if (app.hasEnded()) {
      throw new Refusal(Refusal.Kind.CONFLICT, app.id() + " has ended");
    } else if (call instanceof MasterCall.Register register) {
      lifecycle.tellMasterOf(app, wholePicture(app, register.again()));
      placer
          .scheduler()
          .noticeFor(app.id(), nowMillis)
          .ifPresent(notice -> placer.giveNotice(app.id(), notice));
    } else if (call instanceof MasterCall.AddAsk add) {
      addAsk(app, add.ask());
    } else if (call instanceof MasterCall.CancelAsk cancel) {
      if (app.asks().find(cancel.key()).filter(Asks.Progress::isOpen).isPresent()) {
        ledger.record(new Entry.AskCancelled(app.id(), cancel.key()), app.id());
      }
    } else if (call instanceof MasterCall.StopContainer stop) {
      taskOf(app, stop.container()).ifPresent(lifecycle::stop);
    } else if (call instanceof MasterCall.GiveBack back) {
      taskOf(app, back.container())
          .filter(container -> container.stopCause() == null)
          .ifPresent(
              container ->
                  placer
                      .scheduler()
                      .giveBack(container, nowMillis)
                      .ifPresent(grace -> lifecycle.preempt(container, grace)));
    } else if (call instanceof MasterCall.AcceptRevision accept) {
      rollouts.accept(app, accept.revision());
    } else if (call instanceof MasterCall.RejectVersion reject) {
      rollouts.reject(app, reject.version(), reject.reason(), nowMillis);
    } else if (call instanceof MasterCall.SaveCheckpoint save) {
      saveCheckpoint(app, save);
    } else {
      throw new IllegalArgumentException("no rule answers " + call);
    }
  }

  private Optional<Container> taskOf(App app, ContainerId id) {
    return state
        .findLive(id)
        .filter(container -> container.app().equals(app.id()) && container.task() != null);
  }

  private MasterEvent wholePicture(App app, boolean again) {
    Map<String, Task> waiting = new TreeMap<>();
    app.asks().all().stream()
        .filter(Asks.Progress::isOpen)
        .forEach(open -> waiting.put(open.ask().key(), open.nextTask()));
    AppContainers containers = app.containers();
    Handover handover = app.handover();
    return new MasterEvent.Registered(
        app.id(),
        Rollouts.wanted(app),
        containers.masterAttempts(),
        handover.checkpoint(),
        handover.exitsCovered(),
        handover.uncoveredExits().stream().map(containers::get).toList(),
        again && !app.spec().hasServices() ? List.of() : containers.liveTasks(),
        waiting,
        Drains.draining(state));
  }

  private void addAsk(App app, Ask ask) {
    Optional<Ask> earlier = app.asks().find(ask.key()).map(Asks.Progress::ask);
    if (earlier.isPresent()) {
      if (!earlier.get().equals(ask)) {
        throw new Refusal(
            Refusal.Kind.CONFLICT, "the key '" + ask.key() + "' already names another ask");
      }
      return;
    }
    if (app.asks().asked() + ask.count() > Limits.CONTAINERS_PER_APP) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "an app may ask for at most " + Limits.CONTAINERS_PER_APP + " containers");
    }
    Resources size =
        admission.sizeOf(
            "task '" + ask.firstTask().name() + "'",
            ask.resources(),
            app.queue(),
            ask.placement(),
            ask.count());
    ledger.record(new AskAdded(app.id(), ask, size), app.id());
  }

  private void saveCheckpoint(App app, MasterCall.SaveCheckpoint save) {
    if (save.data().length() > Limits.CHECKPOINT_BYTES) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "a checkpoint holds at most " + Sizes.format(Limits.CHECKPOINT_BYTES));
    }
    if (save.exitsCovered() > app.handover().exitCount()) {
      throw Refusal.invalid("the checkpoint covers exits that have not happened");
    }
    // One that covers less is a repeat, which a later checkpoint has replaced.
    if (save.exitsCovered() >= app.handover().exitsCovered()) {
      ledger.record(new CheckpointSaved(app.id(), save.data(), save.exitsCovered()));
    }
    if (app.spec().hasServices()) {
      lifecycle.trimHistory(app);
    }
  }
}
