package io.weft.engine;

import static java.util.stream.Collectors.toSet;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Launch;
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
import io.weft.engine.state.Node;
import io.weft.protocol.MasterCall;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.Problem;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Answers masters. */
final class MasterCalls {
  private final Ledger ledger;
  private final ClusterState state;
  private final Admission admission;
  private final Lifecycle lifecycle;
  private final Rollouts rollouts;
  private final Placer placer;
  private final LateLaunches lateLaunches;

  MasterCalls(
      Ledger ledger,
      Admission admission,
      Lifecycle lifecycle,
      Rollouts rollouts,
      Placer placer,
      LateLaunches lateLaunches) {
    this.lateLaunches = lateLaunches;
    this.placer = placer;
    this.rollouts = rollouts;
    this.ledger = ledger;
    this.state = ledger.state();
    this.admission = admission;
    this.lifecycle = lifecycle;
  }

  void answer(String node, NodeEvent.FromMaster relayed, long nowMillis) {
    Optional<Container> master =
        state
            .findLive(relayed.container())
            .filter(container -> container.task() == null && container.node().equals(node));
    MasterEvent.Answered answer =
        master
            .map(
                current ->
                    answer(state.app(current.app()), relayed.number(), relayed.call(), nowMillis))
            .orElseGet(
                () ->
                    new MasterEvent.Answered(
                        relayed.number(),
                        Problem.of(
                            new Refusal(
                                Refusal.Kind.FORBIDDEN,
                                relayed.container() + " is not an app's current master")),
                        null));
    ledger.order(node, new NodeOrder.ToMaster(relayed.container(), answer));
  }

  MasterEvent.Answered answer(App app, long number, MasterCall call, long nowMillis) {
    if (call instanceof MasterCall.Inquire) {
      return new MasterEvent.Answered(
          number, null, placer.scheduler().prospects(app.id(), nowMillis));
    }
    try {
      dispatch(app, call, nowMillis);
      return new MasterEvent.Answered(number, null, null);
    } catch (Refusal refusal) {
      return new MasterEvent.Answered(number, Problem.of(refusal), null);
    }
  }

  private void dispatch(App app, MasterCall call, long nowMillis) {
    if (call instanceof MasterCall.Finish finish) {
      lifecycle.endApp(app, finish.outcome(), nowMillis);
    } else if (app.hasEnded()) {
      throw new Refusal(Refusal.Kind.CONFLICT, app.id() + " has ended");
    } else if (call instanceof MasterCall.Register register) {
      lifecycle.tellMasterOf(app, wholePicture(app, register.again()));
      placer
          .scheduler()
          .noticeFor(app.id(), nowMillis)
          .ifPresent(notice -> lifecycle.tellMasterOf(app, new MasterEvent.Preempting(notice)));
    } else if (call instanceof MasterCall.AddAsk add) {
      addAsk(app, add.ask());
    } else if (call instanceof MasterCall.CancelAsk cancel) {
      if (app.asks().find(cancel.key()).filter(Asks.Progress::isOpen).isPresent()) {
        ledger.record(new Entry.AskCancelled(app.id(), cancel.key()), app.id());
      }
    } else if (call instanceof MasterCall.Report report) {
      ledger.report(app, report.progress());
    } else if (call instanceof MasterCall.AcceptRevision accept) {
      rollouts.accept(app, accept.revision());
    } else if (call instanceof MasterCall.RejectVersion reject) {
      rollouts.reject(app, reject.version(), reject.reason(), nowMillis);
    } else if (call instanceof MasterCall.SaveCheckpoint save) {
      saveCheckpoint(app, save);
    } else {
      steerContainer(app, call, nowMillis);
    }
  }

  private void steerContainer(App app, MasterCall call, long nowMillis) {
    if (call instanceof MasterCall.Bind bind) {
      taskOf(app, bind.container())
          .ifPresent(
              container -> {
                checkLaunch(app, bind.launch(), container.resources());
                lateLaunches.launch(container, bind.launch());
              });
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
    } else {
      throw new IllegalArgumentException("no rule answers " + call);
    }
  }

  /** Knowing another user's upload by its hash must not be enough to read it. */
  private static void checkLaunch(App app, Launch launch, Resources size) {
    try {
      launch.checkFits(size);
    } catch (IllegalArgumentException tooSmall) {
      throw Refusal.invalid(String.valueOf(tooSmall.getMessage()));
    }
    Set<String> own = app.spec().uploads().stream().map(FileRef::sha256).collect(toSet());
    for (FileRef file : launch.uploads()) {
      if (!own.contains(file.sha256())) {
        throw Refusal.invalid("'" + file.name() + "' is not among the files of the app's spec");
      }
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
        containers.masterAttempts() + app.attachments(),
        handover.checkpoint(),
        handover.exitsCovered(),
        handover.uncoveredExits().stream().map(containers::get).toList(),
        again && !app.isWatched() ? List.of() : containers.liveTasks(),
        waiting,
        Drains.draining(state),
        app.spec().master() == null
            ? List.of()
            : containers.liveTasks().stream()
                .filter(each -> state.isUnlaunched(each) && each.stopCause() == null)
                .map(Container::id)
                .toList(),
        app.spec().master() == null ? List.of() : state.nodes().stream().map(Node::info).toList(),
        new Outputs(state).inheritedBy(app));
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
    if (app.spec().master() != null) {
      Optional.ofNullable(ask.launch())
          .ifPresent(launch -> checkLaunch(app, launch, ask.resources()));
      if (app.asks().kinds() >= Limits.KINDS_OF_ASK) {
        throw new Refusal(
            Refusal.Kind.TOO_LARGE,
            "an app may wait for at most "
                + Limits.KINDS_OF_ASK
                + " different sizes and placements at once");
      }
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
