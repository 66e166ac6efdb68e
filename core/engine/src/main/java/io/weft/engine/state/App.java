package io.weft.engine.state;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.master.MasterEvent;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An admitted app: its spec, asks, containers and logs, from its submit until it is forgotten. */
public final class App {
  private final UnsuitableNodes unsuitableNodes = new UnsuitableNodes();
  private final AppContainers containers;
  private final AppLogs logs = new AppLogs();
  private final SourcePins pins = new SourcePins();
  private final NodeSlots slots = new NodeSlots();
  private final String busId;
  private final boolean watched;
  private final AppMemory memory;
  private AppSubmitted submitted;
  private @Nullable Launches launches;
  private Asks asks = new Asks();
  private MasterRecovery recovery;

  /** Null until the first change, since most apps never have one. */
  private @Nullable Revisions revised;

  private @Nullable AppEnded ended;
  private Entry.@Nullable AppExtended extended;
  private int attachments;
  private int featureLevel;
  private Entry.@Nullable StdinOffered input;
  private List<String> sharedSecrets = List.of();

  App(AppSubmitted submitted, MasterRecovery recovery, int attachments, MemoryAccounts accounts) {
    this.attachments = attachments;
    this.submitted = submitted;
    this.recovery = recovery;
    this.featureLevel = FeatureLevel.neededBy(submitted.spec());
    this.containers = new AppContainers(submitted.spec());
    this.watched = MasterEvent.Changed.isSentFor(submitted.spec());
    String bus = submitted.spec().bus();
    this.busId = bus == null ? id().toString() : user() + "/" + bus;
    this.launches = new Launches(submitted.spec());
    this.memory = new AppMemory(this, accounts);
    memory.measureSpec();
  }

  public AppId id() {
    return submitted.app();
  }

  public String user() {
    return submitted.user();
  }

  /** The group whose members may do all that the owner may. */
  public @Nullable String group() {
    return spec().group();
  }

  /** The names of the owner's own secrets that the owner has given to this app and its group. */
  public List<String> sharedSecrets() {
    return sharedSecrets;
  }

  /** Null until a client has offered the app's task a byte of standard input. */
  public Entry.@Nullable StdinOffered input() {
    return input;
  }

  public String queue() {
    return submitted.queue();
  }

  public int priority() {
    return submitted.priority();
  }

  public Resources allocated() {
    return containers.allocated().value();
  }

  /** The submit's entry, with the queue and the priority that the app has now. */
  public AppSubmitted submitted() {
    return submitted;
  }

  /** The spec of the current revision. */
  public AppSpec spec() {
    return revised == null ? submitted.spec() : revised.current().spec();
  }

  public Revisions revisions() {
    return revised == null ? Revisions.first(submitted.spec()) : revised;
  }

  /** Includes the owner, so that two users' buses of the same name stay apart. */
  public String busId() {
    return busId;
  }

  /** The feature level that the app's current spec and its extensions need of its nodes. */
  public int featureLevel() {
    return extended == null ? featureLevel : Math.max(featureLevel, FeatureLevel.EXTENSIONS);
  }

  public AppContainers containers() {
    return containers;
  }

  public AppLogs logs() {
    return logs;
  }

  public SourcePins pins() {
    return pins;
  }

  public NodeSlots slots() {
    return slots;
  }

  /** Whether a task is an instance of a per-node service. */
  public boolean runsPerNode(@Nullable Task task) {
    return task != null
        && slots.byService().containsKey(task.name())
        && (!isCanary(task) || spec().service(task.name()).orElseThrow().perNode());
  }

  /** Whether a task runs beside the stable instances until an update is promoted. */
  public boolean isCanary(Task task) {
    return revised != null
        && revised.canaries().filter(canaries -> canaries.includes(task)).isPresent();
  }

  public Asks asks() {
    return asks;
  }

  /** Must not be called once the app has settled. */
  public Launches launches() {
    return requireNonNull(launches);
  }

  public AppMemory memory() {
    return memory;
  }

  public MasterRecovery recovery() {
    return recovery;
  }

  public @Nullable AppEnded ended() {
    return ended;
  }

  /** Null unless the app's time limits have been lengthened. */
  public Entry.@Nullable AppExtended extended() {
    return extended;
  }

  /** The time limit that is in force for one of the app's launches. */
  public Optional<Duration> timeLimitOf(Launch launch) {
    Duration added = extended == null ? Duration.ZERO : extended.total();
    return Optional.ofNullable(launch.timeout()).map(added::plus);
  }

  /** How many of the spec's tasks this rerun leaves out, since they had already succeeded. */
  public long inheritedTasks() {
    return submitted.inheritedTasks();
  }

  /** For a run of a schedule, the time for which it was due. */
  public @Nullable String scheduledTime() {
    Entry.ScheduledRun run = submitted.scheduled();
    return run == null ? null : run.due();
  }

  /** Whether a user has started the app, and not a schedule's clock. */
  public boolean wasRequested() {
    Entry.ScheduledRun run = submitted.scheduled();
    return run == null || run.onRequest();
  }

  public UnsuitableNodes unsuitableNodes() {
    return unsuitableNodes;
  }

  /** Caches {@link MasterEvent.Changed#isSentFor}, which is too slow to call at each grant. */
  public boolean isWatched() {
    return watched;
  }

  /** How many times an external master has attached to the app. */
  public int attachments() {
    return attachments;
  }

  /** Whether this is the cluster's own app, whose containers are the proxies. */
  public boolean isProxy() {
    return submitted.master().name().equals(MasterSpec.PROXY.name());
  }

  public boolean hasEnded() {
    return ended != null;
  }

  /** Whether the app waits for a container for its master. */
  public boolean needsMaster() {
    return !hasEnded() && !containers.hasMaster() && !submitted.master().isExternal() && !isProxy();
  }

  /** Whether the app has ended and so have all its containers. */
  public boolean isSettled() {
    return hasEnded() && containers.liveCount() == 0;
  }

  public AppState state() {
    if (ended != null) {
      return ended.outcome().state();
    }
    return containers.workStarted() || isProxy() || (revised != null && revised.accepted() != null)
        ? AppState.RUNNING
        : AppState.PENDING;
  }

  /** The hashes of the uploads that the app's revisions and pins name. */
  Stream<String> uploads() {
    return Stream.concat(
        revisions()
            .kept()
            .flatMap(revision -> revision.spec().uploads().stream())
            .map(FileRef::sha256),
        pins.copies());
  }

  void snapshot(Consumer<Image> images) {
    images.accept(
        new Image.AppImage(
            submitted,
            revised,
            ended,
            recovery.checkpoint(),
            recovery.exitsCovered(),
            recovery.uncoveredExits(),
            attachments));
    if (launches != null) {
      launches.snapshot(id(), images);
    }
    if (!sharedSecrets.isEmpty()) {
      images.accept(new Image.EntryImage(new Entry.SecretsShared(id(), sharedSecrets)));
    }
    if (extended != null) {
      images.accept(new Image.EntryImage(extended));
    }
    if (input != null) {
      images.accept(new Image.EntryImage(input));
    }
    asks.all().forEach(each -> images.accept(each.image(id())));
    containers.snapshot(images);
    pins.snapshot(id(), entry -> images.accept(new Image.EntryImage(entry)));
    if (!slots.byService().isEmpty()) {
      images.accept(new Image.EntryImage(new Entry.SlotsAssigned(id(), slots.byService())));
    }
    if (!logs.bundles().isEmpty() || logs.removal() != null) {
      images.accept(
          new Image.EntryImage(
              new Entry.LogsChanged(id(), List.of(), logs.bundles(), logs.removal())));
    }
  }

  @Nullable Revisions revised() {
    return revised;
  }

  long launchBytes() {
    return launches == null ? 0 : launches.bytes();
  }

  void apply(Entry.OfApp entry, Bindings bindings) {
    if (entry instanceof Entry.AskAdded added) {
      Ask ask = added.ask();
      asks.add(ask, added.size(), 0, launches().resolve(added.launchNumber(), ask.launch()));
    } else if (entry instanceof Entry.AskCancelled cancelled) {
      asks.cancel(cancelled.key());
    } else if (entry instanceof Entry.CheckpointSaved saved) {
      recovery.save(saved.data(), saved.exitsCovered());
    } else if (entry instanceof Entry.LaunchesDropped) {
      Set<Launches.Stored> needed = launchesNeeded(bindings);
      asks.dropLaunchesBesides(needed);
      launches().drop(launches().besides(needed));
    } else if (entry instanceof Entry.HistoryTrimmed trimmed) {
      containers.forget(trimmed.containers());
      trimmed.asks().forEach(asks::forget);
    } else if (entry instanceof Entry.SecretsShared shared) {
      sharedSecrets = List.copyOf(shared.names());
      memory.measureSpec();
    } else if (entry instanceof Entry.StdinOffered offered) {
      input = offered;
    } else if (entry instanceof Entry.MasterAttached) {
      attachments++;
    } else if (entry instanceof Entry.AppRevised change) {
      revise(change.revisions());
      pins.keepOnly(
          versionsThatMayRun((name, version) -> version),
          versionsThatMayRun(revisions()::originOf));
    } else if (entry instanceof Entry.SourcePinned pin) {
      pins.add(pin);
    } else if (entry instanceof Entry.SlotsAssigned assigned) {
      slots.set(assigned.byService());
    } else {
      applyChangeByUser(entry);
    }
    memory.update();
  }

  private void applyChangeByUser(Entry.OfApp entry) {
    if (entry instanceof Entry.AppExtended extension) {
      extended = extension;
    } else if (entry instanceof Entry.AppMoved moved) {
      submitted = submitted.movedTo(moved.queue(), moved.priority());
    } else {
      throw new IllegalArgumentException("no rule applies " + entry);
    }
    memory.measureSpec();
  }

  Set<Launches.Stored> launchesNeeded(Bindings bindings) {
    List<Container> live = containers.liveTasks();
    return Stream.concat(
            asks.launchesNeeded(live.stream().map(Container::ask).collect(toSet())),
            live.stream().flatMap(container -> bindings.find(container.id()).stream()))
        .collect(toSet());
  }

  void revise(@Nullable Revisions revisions) {
    revised = revisions;
    featureLevel = FeatureLevel.neededBy(spec());
    memory.measureSpec();
  }

  void end(AppEnded end) {
    ended = end;
    asks = new Asks();
    recovery = MasterRecovery.empty();
    pins.dropUrls();
  }

  void settle() {
    launches = null;
  }

  private Set<Integer> versionsThatMayRun(BiFunction<String, Integer, Integer> pinnedAs) {
    Set<Integer> versions = new HashSet<>();
    revisions()
        .kept()
        .flatMap(revision -> revision.serviceVersions().entrySet().stream())
        .forEach(service -> versions.add(pinnedAs.apply(service.getKey(), service.getValue())));
    containers.liveTasks().stream()
        .map(live -> requireNonNull(live.task()))
        .forEach(task -> versions.add(pinnedAs.apply(task.name(), task.version())));
    return versions;
  }
}
