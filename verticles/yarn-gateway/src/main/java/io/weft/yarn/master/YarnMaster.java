package io.weft.yarn.master;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.weft.api.AppProgress;
import io.weft.api.Ask;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Preemption;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.protocol.Codec;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import io.weft.yarn.shared.Payload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs YARN's master as one of the app's containers, retries it, and stands between it and the
 * cluster. Its public methods are called on its context. A {@link NotRegistered} tells YARN's
 * master to register again.
 */
public final class YarnMaster extends MasterVerticle {

  private static final Duration SILENCE = Duration.ofMinutes(10);

  /** A master that has unregistered still cleans up, and tells its clients. */
  private static final Duration FAREWELL = Duration.ofSeconds(60);

  /** They fill at most half of a checkpoint. */
  private static final int SAVED_COMPLETIONS = 1200;

  /** The master has to register, and to repeat its asks. */
  public static final class NotRegistered extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final Map<Long, Container> live = new TreeMap<>();
  private final Map<Long, Integer> statusIfKilled = new HashMap<>();
  private final Set<ContainerId> doomed = new TreeSet<>();
  private final List<Completion> unheard = new ArrayList<>();
  private final Promise<Context> recovered = Promise.promise();
  private final MasterRequest request;
  private final MasterResourceLimit.Ticket room;
  private volatile YarnCheckpoint checkpoint = YarnCheckpoint.FRESH;
  private @Nullable Session session;
  private @Nullable Map<String, ClusterNode> nodesById;
  private int ownAttempt;
  private long asks;
  private long heardAtMillis;

  public YarnMaster(MasterRequest request, MasterResourceLimit.Ticket room) {
    this.request = request;
    this.room = room;
  }

  /** Completes with its context, once it knows what the last gateway knew. */
  public Future<Context> recovered() {
    return recovered.future();
  }

  /** Any thread may ask. */
  public YarnCheckpoint memory() {
    return checkpoint;
  }

  /** Answers with the containers that earlier attempts have left to it. */
  public Future<Allocate.Answer> register(int attempt, YarnCheckpoint.Presence presence) {
    requireCurrent(attempt);
    endSession();
    Session fresh = new Session(Cluster::new);
    session = fresh;
    checkpoint = checkpoint.registered(presence);
    List<Container> inherited =
        workers()
            .filter(each -> Asks.attemptOf(each) < attempt && each.stopCause() == null)
            .toList();
    return remember()
        .map(
            saved ->
                new Allocate.Answer(
                    0,
                    inherited,
                    List.of(),
                    fresh.introduce(inherited),
                    List.of(),
                    List.of(),
                    Resources.NONE,
                    nodesById()));
  }

  public Future<Allocate.Answer> allocate(int attempt, Allocate.Beat beat) {
    requireCurrent(attempt);
    Session current = session;
    if (current == null) {
      throw new NotRegistered();
    }
    return current.answer(
        beat.responseId(),
        acknowledged -> {
          unheard.removeAll(Set.copyOf(acknowledged));
          current.blacklist.addAll(beat.blacklisted());
          beat.forgiven().forEach(current.blacklist::remove);
          beat.released().forEach(number -> stop(number, Completion.ABORTED));
          if (checkpoint.verdict() == null) {
            current.demand.update(beat.rows());
            showProgress(beat.progress());
          }
          return headroom().compose(free -> answer(current, free));
        });
  }

  public Future<Void> unregister(int attempt, Outcome verdict) {
    requireCurrent(attempt);
    if (checkpoint.presence() == null) {
      throw new NotRegistered();
    }
    if (checkpoint.verdict() == null) {
      checkpoint = checkpoint.unregistered(verdict);
      windDown(verdict);
    }
    return remember();
  }

  /** One that was handed to YARN's master, and has not ended. */
  public Optional<Container> worker(int attempt, long number) {
    requireCurrent(attempt);
    return Optional.ofNullable(live.get(number))
        .filter(each -> !Asks.isMaster(each) && number <= checkpoint.handedOverUpTo());
  }

  public Future<Void> start(Container worker, Function<ClusterNode, Launch> launch) {
    return launch(worker.id(), launch.apply(nodesById().get(worker.node())));
  }

  public Future<Void> stop(long number, int status) {
    Container worker = live.get(number);
    if (worker == null || Asks.isMaster(worker)) {
      return Future.succeededFuture();
    }
    statusIfKilled.putIfAbsent(number, status);
    return stopContainer(worker.id());
  }

  @Override
  protected void onStart(Attempt attempt) {
    ownAttempt = attempt.number();
    heardAtMillis = uptimeMillis();
    checkpoint =
        attempt
            .checkpoint()
            .map(saved -> YarnCheckpoint.read(saved.getBytes()))
            .orElse(YarnCheckpoint.FRESH);
    unheard.addAll(checkpoint.unheard());
    attempt.liveContainers().forEach(this::onChange);
    attempt
        .waitingAsks()
        .forEach(
            (key, task) -> {
              if (!task.name().equals(Asks.MASTER)) {
                cancel(key);
              }
            });
    if (checkpoint.verdict() != null) {
      windDown(checkpoint.verdict());
    }
    report(0, "waiting, since YARN's masters hold half of the nodes' memory");
    room.claim(
        request.size().memoryBytes(),
        !live.isEmpty() || !attempt.waitingAsks().isEmpty(),
        () -> context.runOnContext(admitted -> askForMaster()));
    vertx.setPeriodic(SILENCE.toMillis() / 10, due -> stopSilentMaster());
    context.runOnContext(replayed -> recovered.complete(context));
  }

  @Override
  protected void onChange(Container container) {
    live.put(container.id().number(), container);
  }

  @Override
  protected void onGranted(Container container) {
    if (Asks.isMaster(container)) {
      heardAtMillis = uptimeMillis();
      launch(container.id(), request.launch().apply(container, nodesById().get(container.node())));
    } else if ((session == null || !session.demand.granted(container))
        && container.id().number() > checkpoint.handedOverUpTo()) {
      discard(container.id());
    }
  }

  @Override
  protected void onExit(Container container, Exit exit) {
    long number = container.id().number();
    Integer status = statusIfKilled.remove(number);
    live.remove(number);
    doomed.remove(container.id());
    if (Asks.isMaster(container)) {
      masterEnded(container, exit);
    } else if ((session == null || !session.demand.withdraw(container.id()))
        && number <= checkpoint.handedOverUpTo()
        && !Objects.equals(status, 0)
        && (request.keepsContainers() || Asks.attemptOf(container) == checkpoint.attempt())) {
      unheard.add(status == null ? Completion.of(container) : Completion.of(container, status));
    }
  }

  @Override
  protected void onNode(ClusterNode node) {
    nodesById = null;
    if (session != null && node.nodeServices().containsKey(Payload.SERVICE)) {
      session.changedNodes.put(node.id(), node);
    }
  }

  /** YARN's master has the grace in which to give them up. */
  @Override
  protected void onPreemption(Preemption notice) {
    doomed.clear();
    doomed.addAll(notice.containers());
  }

  private Future<Allocate.Answer> answer(Session current, Resources headroom) {
    List<Container> granted = current.demand.handOver();
    List<ClusterNode> changed = List.copyOf(current.changedNodes.values());
    current.changedNodes.clear();
    Allocate.Answer answer =
        new Allocate.Answer(
            current.responseId(),
            granted,
            List.copyOf(unheard),
            current.introduce(granted),
            changed,
            workers().filter(each -> doomed.contains(each.id())).toList(),
            headroom,
            nodesById());
    checkpoint =
        checkpoint.told(
            granted.stream().mapToLong(each -> each.id().number()).max().orElse(0),
            checkpoint.unheard());
    return granted.isEmpty() && unheard.isEmpty() && checkpoint.unheard().isEmpty()
        ? Future.succeededFuture(answer)
        : remember().map(answer);
  }

  private void masterEnded(Container master, Exit exit) {
    if (Asks.attemptOf(master) != checkpoint.attempt()) {
      return;
    }
    long ranMillis = requireNonNull(master.endedAtMillis()) - master.grantedAtMillis();
    int failures =
        (request.forgivenAfterMillis() > 0 && ranMillis > request.forgivenAfterMillis()
                ? 0
                : checkpoint.failures())
            + (exit.isClustersDoing() ? 0 : 1);
    if (checkpoint.verdict() != null) {
      finish(checkpoint.verdict());
    } else if (failures >= request.maxAttempts()) {
      finish(
          Outcome.failed(
              exit.failureCode(),
              "its master failed "
                  + failures
                  + " time(s); the last one "
                  + exit.message()
                  + (exit.succeeded() ? " without unregistering" : "")));
    } else {
      endSession();
      checkpoint = checkpoint.nextAttempt(failures);
      if (!request.keepsContainers()) {
        unheard.clear();
        workers().forEach(worker -> discard(worker.id()));
      }
      askForMaster();
      remember();
    }
  }

  private void askForMaster() {
    report(
        0,
        checkpoint.presence() == null
            ? "attempt " + checkpoint.attempt() + " of its master has not registered"
            : "its master has registered");
    ask(Asks.forMaster(checkpoint.attempt(), request.size(), request.label()));
  }

  private void windDown(Outcome verdict) {
    Optional.ofNullable(session).ifPresent(current -> current.demand.clear());
    workers().forEach(worker -> discard(worker.id()));
    vertx.setTimer(FAREWELL.toMillis(), due -> finish(verdict));
  }

  private void stopSilentMaster() {
    if (uptimeMillis() - heardAtMillis > SILENCE.toMillis()) {
      live.values().stream().filter(Asks::isMaster).forEach(master -> stopContainer(master.id()));
    }
  }

  private void showProgress(double fraction) {
    String link =
        requireNonNull(checkpoint.presence())
            .trackingUrl()
            .replaceFirst("^(?!\\w+://)(?=.+:\\d)", "http://");
    report(
        new AppProgress(
            fraction >= 0 ? Math.min(1, fraction) : 0,
            "attempt " + checkpoint.attempt() + " of its master runs",
            link.matches("https?://\\p{Graph}{1,2000}") ? link : null));
  }

  /** Stops one whose end YARN's master is not to hear of. */
  private void discard(ContainerId id) {
    statusIfKilled.put(id.number(), 0);
    stopContainer(id);
  }

  private void endSession() {
    Optional.ofNullable(session).ifPresent(ended -> ended.demand.clear());
    session = null;
  }

  private void requireCurrent(int attempt) {
    if (attempt != checkpoint.attempt()) {
      throw Refusal.notFound(
          "attempt " + attempt + " is over, and " + checkpoint.attempt() + " has begun");
    }
    heardAtMillis = uptimeMillis();
  }

  private Future<Void> remember() {
    checkpoint =
        checkpoint.told(
            0, List.copyOf(unheard.subList(0, Math.min(unheard.size(), SAVED_COMPLETIONS))));
    return checkpoint(Buffer.buffer(Codec.encode(checkpoint)));
  }

  private Stream<Container> workers() {
    return List.copyOf(live.values()).stream().filter(each -> !Asks.isMaster(each));
  }

  private Map<String, ClusterNode> nodesById() {
    if (nodesById == null) {
      nodesById = nodes().stream().collect(toMap(ClusterNode::id, node -> node));
    }
    return nodesById;
  }

  private final class Cluster implements Demand.Supply {
    private final Session of;

    Cluster(Session of) {
      this.of = of;
    }

    @Override
    public String ask(Demand.Kind kind, int count, Set<String> places, String label) {
      Ask ask =
          Asks.forWorkers(
              kind,
              ownAttempt + "." + asks++,
              count,
              checkpoint.attempt(),
              Asks.placement(
                  nodes(), places, of.blacklist, label.isEmpty() ? request.workersLabel() : label));
      YarnMaster.this.ask(ask);
      return ask.key();
    }

    @Override
    public void cancel(String key) {
      YarnMaster.this.cancel(key);
    }

    @Override
    public void release(ContainerId container) {
      discard(container);
    }
  }
}
