package io.weft.engine.masters;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.engine.apps.Allocator;
import io.weft.engine.apps.Outputs;
import io.weft.engine.apps.Rollouts;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.nodes.Drains;
import io.weft.engine.proxy.ProxyManager;
import io.weft.engine.state.App;
import io.weft.engine.state.AppContainers;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Entry.AskAdded;
import io.weft.engine.state.Entry.CheckpointSaved;
import io.weft.engine.state.Launches;
import io.weft.engine.state.MasterRecovery;
import io.weft.engine.state.MemoryCosts;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Footprint;
import io.weft.protocol.Problem;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Checks and carries out the calls of apps' masters, whether a master runs on a node or outside the
 * cluster.
 */
public final class MasterCalls {
  private final Ledger ledger;
  private final ClusterState state;
  private final Lifecycle lifecycle;
  private final Rollouts rollouts;
  private final Allocator allocator;
  private final LateBinding lateBinding;
  private final InstanceStops instanceStops;
  private final ProxyManager proxies;

  public MasterCalls(
      Ledger ledger,
      Lifecycle lifecycle,
      Rollouts rollouts,
      Allocator allocator,
      LateBinding lateBinding,
      ProxyManager proxies) {
    this.proxies = proxies;
    this.lateBinding = lateBinding;
    this.allocator = allocator;
    this.rollouts = rollouts;
    this.ledger = ledger;
    this.state = ledger.state();
    this.lifecycle = lifecycle;
    this.instanceStops = new InstanceStops(state, lifecycle, allocator);
  }

  public void answer(String node, NodeEvent.FromMaster relayed, long nowMillis) {
    Optional<Container> master =
        state
            .findLive(relayed.container())
            .filter(container -> container.task() == null && container.node().equals(node));
    MasterEvent.Answered answer;
    if (master.isPresent()) {
      answer = answer(state.app(master.get().app()), relayed.number(), relayed.call(), nowMillis);
    } else {
      Refusal refusal =
          new Refusal(
              Refusal.Kind.FORBIDDEN, relayed.container() + " is not an app's current master");
      answer = new MasterEvent.Answered(relayed.number(), Problem.of(refusal), null);
    }
    ledger.order(node, new NodeOrder.ToMaster(relayed.container(), answer));
  }

  /** Answers a master that runs outside the nodes, in the reply and among its events. */
  public MasterEvent.Answered answerExternal(
      App app, int attempt, long number, MasterCall call, long nowMillis) {
    ExternalMasters.requireCurrent(app, attempt);
    MasterEvent.Answered answer = answer(app, number, call, nowMillis);
    lifecycle.notifyMaster(app, answer);
    return answer;
  }

  private MasterEvent.Answered answer(App app, long number, MasterCall call, long nowMillis) {
    if (call instanceof MasterCall.Inquire) {
      return new MasterEvent.Answered(
          number, null, allocator.scheduler().schedulingStatus(app.id(), nowMillis));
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
      lifecycle.notifyMaster(app, registration(app, register.again()));
      proxies.upstreamsOf(app).ifPresent(upstreams -> lifecycle.notifyMaster(app, upstreams));
      allocator
          .scheduler()
          .noticeFor(app.id(), nowMillis)
          .ifPresent(notice -> lifecycle.notifyMaster(app, new MasterEvent.Preempting(notice)));
      rollouts.perNodeSlots().notifyMaster(app);
    } else if (call instanceof MasterCall.AddAsk add) {
      addAsk(app, add.ask());
    } else if (call instanceof MasterCall.AddGroupAsk add) {
      addAsk(app, add.ask().withLaunch(launchOfGroup(app, add.ask().firstTask().name())));
    } else if (call instanceof MasterCall.CancelAsk cancel) {
      if (app.asks().find(cancel.key()).filter(Asks.Progress::isOpen).isPresent()) {
        ledger.record(new Entry.AskCancelled(app.id(), cancel.key()), app.id());
      }
    } else if (call instanceof MasterCall.Report report) {
      ledger.setProgress(app, report.progress());
    } else if (call instanceof MasterCall.AcceptRevision accept) {
      rollouts.accept(app, accept.revision(), nowMillis);
    } else if (call instanceof MasterCall.RejectVersion reject) {
      rollouts.reject(app, reject.version(), reject.reason(), nowMillis);
    } else if (call instanceof MasterCall.SaveCheckpoint save) {
      saveCheckpoint(app, save);
    } else {
      dispatchContainerCall(app, call, nowMillis);
    }
  }

  private void dispatchContainerCall(App app, MasterCall call, long nowMillis) {
    if (call instanceof MasterCall.Bind bind) {
      taskOf(app, bind.container()).ifPresent(container -> bind(app, container, bind.launch()));
    } else if (call instanceof MasterCall.StopContainer stop) {
      taskOf(app, stop.container()).ifPresent(lifecycle::stop);
    } else if (call instanceof MasterCall.Retire retire) {
      taskOf(app, retire.container())
          .ifPresent(instance -> instanceStops.retire(instance, nowMillis));
    } else if (call instanceof MasterCall.GiveBack back) {
      taskOf(app, back.container())
          .filter(container -> container.stopCause() == null)
          .ifPresent(
              container ->
                  allocator
                      .scheduler()
                      .giveBack(container, nowMillis)
                      .ifPresent(grace -> lifecycle.preempt(container, grace)));
    } else {
      throw new IllegalArgumentException("no rule answers " + call);
    }
  }

  /**
   * Refuses a launch that does not fit its container, or that names an upload or a stored secret
   * outside the app's spec. Knowing the hash of another user's upload must not be enough to read
   * it.
   */
  private void checkLaunch(App app, Launch launch, Resources size) {
    try {
      launch.checkFits(size);
    } catch (IllegalArgumentException tooSmall) {
      throw Refusal.invalid(String.valueOf(tooSmall.getMessage()));
    }
    Serving serving = launch.serving();
    if (serving != null
        && !(serving.volumes().isEmpty()
            && serving.uses().isEmpty()
            && serving.fixedPorts().isEmpty())) {
      throw Refusal.invalid("only the services of a spec can have volumes, fixed ports or 'uses'");
    }
    for (String name : launch.storedSecretNames()) {
      if (!app.spec().storedSecrets().contains(name)) {
        throw Refusal.invalid("'" + name + "' is not among the stored secrets of the app's spec");
      }
    }
    if (launch.stdin() != null && app.spec().stdin() == null) {
      throw Refusal.invalid("only the task of a spec can have 'stdin'");
    }
    FeatureLevel.requireAllowedInAsk(
        launch, NodeNeeds.ofMaster(app).minJava(), state.featureLevel());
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

  private MasterEvent registration(App app, boolean again) {
    Map<String, Task> waiting = new TreeMap<>();
    app.asks().all().stream()
        .filter(Asks.Progress::isOpen)
        .forEach(open -> waiting.put(open.ask().key(), open.nextTask()));
    AppContainers containers = app.containers();
    MasterRecovery recovery = app.recovery();
    return new MasterEvent.Registered(
        app.id(),
        Rollouts.currentRevision(app),
        containers.masterAttempts() + app.attachments(),
        recovery.checkpoint(),
        recovery.exitsCovered(),
        recovery.uncoveredExits().stream().map(containers::get).toList(),
        again && !app.isWatched() ? List.of() : containers.liveTasks(),
        waiting,
        Drains.draining(state),
        app.spec().master() == null
            ? List.of()
            : containers.liveTasks().stream()
                .filter(lateBinding::awaitsLaunch)
                .map(Container::id)
                .toList(),
        app.spec().master() == null ? List.of() : state.nodes().stream().map(Node::info).toList(),
        new Outputs(state).inheritedBy(app));
  }

  private void addAsk(App app, Ask ask) {
    Optional<Asks.Progress> earlier = app.asks().find(ask.key());
    if (earlier.isPresent()) {
      if (!earlier.get().isRepeatedBy(ask)) {
        throw new Refusal(
            Refusal.Kind.CONFLICT, "the key '" + ask.key() + "' already names another ask");
      }
      return;
    }
    if (app.asks().asked() + ask.count() > EngineLimits.CONTAINERS_PER_APP) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "an app may ask for at most " + EngineLimits.CONTAINERS_PER_APP + " containers");
    }
    if (app.spec().master() != null) {
      Optional.ofNullable(ask.launch())
          .ifPresent(launch -> checkLaunch(app, launch, ask.resources()));
      if (app.asks().kinds() >= EngineLimits.KINDS_OF_ASK) {
        throw new Refusal(
            Refusal.Kind.TOO_LARGE,
            "an app may wait for at most "
                + EngineLimits.KINDS_OF_ASK
                + " different sizes and placements at once");
      }
    }
    Resources size = allocator.sizes().ofAsk(app, ask, app.queue());
    requireFewSizes(app, size, NodeNeeds.of(app, ask));
    long bytes = MemoryCosts.ofAsk(ask) + (long) ask.count() * MemoryCosts.CONTAINER_BYTES;
    Launches.Reference launch =
        admitLaunch(app, "the ask '" + ask.key() + "'", bytes, ask.launch());
    ledger.record(
        launch == null
            ? new AskAdded(app.id(), ask, size, null)
            : new AskAdded(app.id(), ask.withLaunch(launch.unstored()), size, launch.number()),
        app.id());
  }

  private void bind(App app, Container container, Launch launch) {
    checkLaunch(app, launch, container.resources());
    if (lateBinding.awaitsLaunch(container)) {
      String noImages = state.node(container.node()).profile().abilities().noImages();
      if (launch.image() != null && noImages != null) {
        throw Refusal.invalid(
            "%s runs no images (%s); name the launch in its ask, so that it gets a node that does"
                .formatted(container.node(), noImages));
      }
      lateBinding.launch(
          container,
          requireNonNull(admitLaunch(app, "the launch of " + container.id(), 0, launch)));
    }
  }

  /**
   * Returns the reference by which an entry names the launch. Refuses if the app's owner has no
   * room for the launch and {@code bytes} more.
   */
  private Launches.@Nullable Reference admitLaunch(
      App app, String what, long bytes, @Nullable Launch launch) {
    Launches.Reference reference = launch == null ? null : app.launches().referenceTo(launch);
    long launchBytes = reference == null ? 0 : reference.bytes();
    if ((launchBytes > 0 && app.launches().isDueForDrop())
        || (app.spec().master() != null
            && !ledger.quota().hasRoom(app.user(), bytes + launchBytes)
            && state.hasUnneededLaunches(app))) {
      ledger.record(new Entry.LaunchesDropped(app.id()));
      reference = launch == null ? null : app.launches().referenceTo(launch);
    }
    requireRoom(app, what, bytes + (reference == null ? 0 : reference.bytes()));
    return reference;
  }

  /**
   * Only a user's master is checked. A built-in master just carries out a spec, whose memory was
   * set aside at the submit.
   */
  private void requireRoom(App app, String what, long bytes) {
    if (app.spec().master() != null) {
      ledger.quota().requireRoom(app.user(), what, bytes);
    }
  }

  /** The scheduler's index grows with the square of the number of sizes that apps wait for. */
  private void requireFewSizes(App app, Resources size, NodeNeeds needs) {
    if (allocator.scheduler().shapeCount() < EngineLimits.SIZES_PER_USER) {
      return;
    }
    Set<List<?>> waitedFor =
        state.appIndex().unsettled().stream()
            .filter(each -> each.user().equals(app.user()))
            .flatMap(
                each ->
                    each.asks().heads().stream()
                        .map(head -> List.of(head.size(), NodeNeeds.of(each, head.ask()))))
            .collect(toSet());
    if (waitedFor.size() >= EngineLimits.SIZES_PER_USER
        && !waitedFor.contains(List.of(size, needs))) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "a user's apps may wait for at most "
              + EngineLimits.SIZES_PER_USER
              + " different sizes at once");
    }
  }

  private static Launch launchOfGroup(App app, String name) {
    return app.spec().tasks().stream()
        .filter(group -> group.name().equals(name))
        .findFirst()
        .orElseThrow(() -> Refusal.invalid("the spec has no task '" + name + "'"))
        .launch();
  }

  private void saveCheckpoint(App app, MasterCall.SaveCheckpoint save) {
    if (save.data().length() > EngineLimits.CHECKPOINT_BYTES) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "a checkpoint holds at most " + Sizes.format(EngineLimits.CHECKPOINT_BYTES));
    }
    if (save.exitsCovered() > app.recovery().exitCount()) {
      throw Refusal.invalid("the checkpoint covers exits that have not happened");
    }
    // A checkpoint that covers fewer exits is a repeat, which a later checkpoint has replaced.
    if (save.exitsCovered() >= app.recovery().exitsCovered()) {
      requireRoom(
          app,
          "the checkpoint",
          Footprint.of(save.data()) - Footprint.of(app.recovery().checkpoint()));
      ledger.record(new CheckpointSaved(app.id(), save.data(), save.exitsCovered()));
    }
    if (app.spec().hasServices()) {
      lifecycle.trimHistory(app);
    }
  }
}
