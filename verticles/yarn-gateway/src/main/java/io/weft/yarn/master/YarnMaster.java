package io.weft.yarn.master;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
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
 * The Weft master of a YARN app. It runs the ApplicationMaster (AM) as one of the app's containers,
 * retries it, and answers its calls. Call the public methods on this verticle's context.
 */
public final class YarnMaster extends MasterVerticle {

  /** An AM that makes no call for so long is stopped. */
  private static final Duration AM_EXPIRY = Duration.ofMinutes(10);

  /** How long an AM may still run after it unregisters, to clean up and to tell its clients. */
  private static final Duration UNREGISTER_GRACE = Duration.ofSeconds(60);

  /** This many completed containers fill at most half of a checkpoint. */
  private static final int SAVED_COMPLETIONS = 1200;

  private final Map<Long, Container> live = new TreeMap<>();

  /** The exit status to report for each container that was stopped here, or 0 to report none. */
  private final Map<Long, Integer> statusIfKilled = new HashMap<>();

  private final Set<ContainerId> toPreempt = new TreeSet<>();
  private final List<Completion> unacknowledged = new ArrayList<>();
  private final Promise<Context> recovered = Promise.promise();
  private final MasterRequest request;
  private final MasterResourceLimit.Permit amLimit;
  private volatile YarnCheckpoint checkpoint = YarnCheckpoint.INITIAL;
  private @Nullable Session session;
  private @Nullable Map<String, ClusterNode> nodesById;
  private int ownAttempt;
  private long asks;
  private long lastCallMillis;

  public YarnMaster(MasterRequest request, MasterResourceLimit.Permit amLimit) {
    this.request = request;
    this.amLimit = amLimit;
  }

  /** Completes with this verticle's context, once the last gateway's state is recovered. */
  public Future<Context> recovered() {
    return recovered.future();
  }

  /** Any thread may call this method. */
  public YarnCheckpoint currentCheckpoint() {
    return checkpoint;
  }

  /** Registers the AM. The response has the containers that earlier attempts have left. */
  public Future<Allocate.Response> register(int attempt, YarnCheckpoint.Registration registration) {
    requireCurrent(attempt);
    endSession();
    Session fresh = new Session(SessionAllocator::new);
    session = fresh;
    checkpoint = checkpoint.registered(registration);
    List<Container> inherited =
        workers()
            .filter(each -> Asks.attemptOf(each) < attempt && each.stopCause() == null)
            .toList();
    return saveCheckpoint()
        .map(
            saved ->
                new Allocate.Response(
                    0,
                    inherited,
                    List.of(),
                    fresh.addNodesOf(inherited),
                    List.of(),
                    List.of(),
                    Resources.NONE,
                    nodesById()));
  }

  public Future<Allocate.Response> allocate(int attempt, Allocate.Request call) {
    requireCurrent(attempt);
    Session current = session;
    if (current == null) {
      throw new NotRegisteredException();
    }
    return current.respond(
        call.responseId(),
        acknowledged -> {
          unacknowledged.removeAll(Set.copyOf(acknowledged));
          current.blacklist.addAll(call.blacklistAdditions());
          call.blacklistRemovals().forEach(current.blacklist::remove);
          call.released().forEach(number -> stop(number, Completion.ABORTED));
          if (checkpoint.verdict() == null) {
            current.demand.update(call.resourceRequests());
            report(checkpoint.progress(call.progress()));
          }
          return headroom().compose(free -> respond(current, free));
        });
  }

  public Future<Void> unregister(int attempt, Outcome outcome) {
    requireCurrent(attempt);
    if (checkpoint.presence() == null) {
      throw new NotRegisteredException();
    }
    if (checkpoint.verdict() == null) {
      checkpoint = checkpoint.unregistered(outcome);
      shutDown(outcome);
    }
    return saveCheckpoint();
  }

  /** Finds a live container that was handed to the AM. */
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
    lastCallMillis = uptimeMillis();
    checkpoint =
        attempt
            .checkpoint()
            .map(saved -> YarnCheckpoint.read(saved.getBytes()))
            .orElse(YarnCheckpoint.INITIAL);
    unacknowledged.addAll(checkpoint.unheard());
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
      shutDown(checkpoint.verdict());
    }
    report(0, "waiting, since YARN's masters hold half of the nodes' memory");
    amLimit.acquire(
        request.size().memoryBytes(),
        !live.isEmpty() || !attempt.waitingAsks().isEmpty(),
        () -> context.runOnContext(admitted -> askForMaster()));
    vertx.setPeriodic(AM_EXPIRY.toMillis() / 10, due -> stopExpiredMaster());
    context.runOnContext(replayed -> recovered.complete(context));
  }

  @Override
  protected void onChange(Container container) {
    live.put(container.id().number(), container);
  }

  @Override
  protected void onGranted(Container container) {
    if (Asks.isMaster(container)) {
      lastCallMillis = uptimeMillis();
      launch(container.id(), request.launch().apply(container, nodesById().get(container.node())));
    } else if ((session == null || !session.demand.onGranted(container))
        && container.id().number() > checkpoint.handedOverUpTo()) {
      discard(container.id());
    }
  }

  @Override
  protected void onExit(Container container, Exit exit) {
    long number = container.id().number();
    Integer status = statusIfKilled.remove(number);
    live.remove(number);
    toPreempt.remove(container.id());
    if (Asks.isMaster(container)) {
      onMasterExit(container, exit);
    } else if ((session == null || !session.demand.withdraw(container.id()))
        && number <= checkpoint.handedOverUpTo()
        && !Objects.equals(status, 0)
        && (request.keepsContainers() || Asks.attemptOf(container) == checkpoint.attempt())) {
      unacknowledged.add(
          status == null ? Completion.of(container) : Completion.of(container, status));
    }
  }

  @Override
  protected void onNode(ClusterNode node) {
    nodesById = null;
    if (session != null && node.nodeServices().containsKey(Payload.SERVICE)) {
      session.changedNodes.put(node.id(), node);
    }
  }

  /** The next response names these containers, so the AM can give them up within the grace. */
  @Override
  protected void onPreemption(Preemption notice) {
    toPreempt.clear();
    toPreempt.addAll(notice.containers());
  }

  private Future<Allocate.Response> respond(Session current, Resources headroom) {
    List<Container> granted = current.demand.handOver();
    List<ClusterNode> changed = List.copyOf(current.changedNodes.values());
    current.changedNodes.clear();
    Allocate.Response response =
        new Allocate.Response(
            current.responseId(),
            granted,
            List.copyOf(unacknowledged),
            current.addNodesOf(granted),
            changed,
            workers().filter(each -> toPreempt.contains(each.id())).toList(),
            headroom,
            nodesById());
    checkpoint =
        checkpoint.withDelivery(
            granted.stream().mapToLong(each -> each.id().number()).max().orElse(0),
            checkpoint.unheard());
    return granted.isEmpty() && unacknowledged.isEmpty() && checkpoint.unheard().isEmpty()
        ? Future.succeededFuture(response)
        : saveCheckpoint().map(response);
  }

  private void onMasterExit(Container master, Exit exit) {
    if (Asks.attemptOf(master) != checkpoint.attempt()) {
      return;
    }
    long ranMillis = requireNonNull(master.endedAtMillis()) - master.grantedAtMillis();
    int failures =
        (request.failuresValidityMillis() > 0 && ranMillis > request.failuresValidityMillis()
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
        unacknowledged.clear();
        workers().forEach(worker -> discard(worker.id()));
      }
      askForMaster();
      saveCheckpoint();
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

  private void shutDown(Outcome outcome) {
    Optional.ofNullable(session).ifPresent(current -> current.demand.clear());
    workers().forEach(worker -> discard(worker.id()));
    vertx.setTimer(UNREGISTER_GRACE.toMillis(), due -> finish(outcome));
  }

  private void stopExpiredMaster() {
    if (uptimeMillis() - lastCallMillis > AM_EXPIRY.toMillis()) {
      live.values().stream().filter(Asks::isMaster).forEach(master -> stopContainer(master.id()));
    }
  }

  /** Stops a container without reporting its end to the AM. */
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
    lastCallMillis = uptimeMillis();
  }

  private Future<Void> saveCheckpoint() {
    checkpoint =
        checkpoint.withDelivery(
            0,
            List.copyOf(
                unacknowledged.subList(0, Math.min(unacknowledged.size(), SAVED_COMPLETIONS))));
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

  private final class SessionAllocator implements Demand.Allocator {
    private final Session owner;

    SessionAllocator(Session owner) {
      this.owner = owner;
    }

    @Override
    public String ask(Demand.Key key, int count, Set<String> locations, String label) {
      Ask ask =
          Asks.forWorkers(
              key,
              ownAttempt + "." + asks++,
              count,
              checkpoint.attempt(),
              Asks.placement(
                  nodes(),
                  locations,
                  owner.blacklist,
                  label.isEmpty() ? request.workersLabel() : label));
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
