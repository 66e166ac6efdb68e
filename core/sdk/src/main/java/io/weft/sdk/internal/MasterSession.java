package io.weft.sdk.internal;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.AppProgress;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.protocol.Footprint;
import io.weft.protocol.Problem;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.master.SchedulingStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A master's side of the protocol with the ResourceManager. The session hides lost connections: it
 * repeats unanswered calls on each new connection, and drops exits and grants that the master has
 * already been given.
 */
public final class MasterSession {
  private static final int MAX_UNANSWERED = 200_000;
  private static final long REGISTER_NUMBER = 0;

  /** Calls beyond this limit wait here, so that one master cannot fill its node's session. */
  private static final long MAX_BYTES_IN_FLIGHT = Sizes.MIB;

  /** Sends numbered calls. A connection that has been replaced drops them. */
  public interface Connection {
    void send(long number, MasterCall call);
  }

  private record Unanswered(MasterCall call, long bytes, Promise<MasterEvent.Answered> answer) {}

  private final Consumer<MasterEvent.Registered> onStart;
  private final BiConsumer<Container, Exit> onExit;
  private final Consumer<MasterEvent> onEvent;
  private final Map<Long, Unanswered> unanswered = new LinkedHashMap<>();
  private final Deque<Unanswered> unsent = new ArrayDeque<>();
  private final Map<String, Launch> launchesOfGroups = new HashMap<>();
  private final Map<String, ClusterNode> nodes = new TreeMap<>();
  private final Set<ContainerId> announcedGrants = new HashSet<>();
  private Connection connection = (number, call) -> {};
  private @Nullable AppProgress progress;
  private boolean reporting;
  private boolean started;
  private boolean registered;
  private long lastNumber = REGISTER_NUMBER;
  private long exitsDelivered;
  private long bytesInFlight;

  public MasterSession(
      Consumer<MasterEvent.Registered> onStart,
      BiConsumer<Container, Exit> onExit,
      Consumer<MasterEvent> onEvent) {
    this.onEvent = onEvent;
    this.onStart = onStart;
    this.onExit = onExit;
  }

  /** How many of the app's exits the master knows of, from its checkpoint or its handler. */
  public long exitsDelivered() {
    return exitsDelivered;
  }

  public List<ClusterNode> nodes() {
    return List.copyOf(nodes.values());
  }

  public Future<Void> call(MasterCall call) {
    return send(call instanceof MasterCall.AddAsk add ? withoutKnownLaunch(add) : call).mapEmpty();
  }

  public Future<SchedulingStatus> inquire() {
    return send(new MasterCall.Inquire()).map(answer -> requireNonNull(answer.prospects()));
  }

  /** Reports progress. One report is in flight at a time, and only the latest is sent after it. */
  public void report(AppProgress latest) {
    progress = latest;
    if (!reporting) {
      reporting = true;
      call(new MasterCall.Report(latest))
          .onComplete(
              answered -> {
                reporting = false;
                if (!latest.equals(progress)) {
                  report(requireNonNull(progress));
                }
              });
    }
  }

  public void connected(Connection fresh) {
    connection = fresh;
    registered = false;
    fresh.send(REGISTER_NUMBER, new MasterCall.Register(started));
    unanswered.forEach((number, waiting) -> fresh.send(number, waiting.call()));
    Optional.ofNullable(progress).ifPresent(this::report);
  }

  public void receive(MasterEvent event) {
    if (event instanceof MasterEvent.Registered state) {
      catchUp(state);
    } else if (event instanceof MasterEvent.Answered answered) {
      complete(answered);
    } else if (!registered) {
      return; // The answer to Register will include this event.
    } else if (event instanceof MasterEvent.Exited exited) {
      deliver(exited.container());
    } else if (isNew(event)) {
      onEvent.accept(event);
    }
  }

  private Future<MasterEvent.Answered> send(MasterCall call) {
    if (unanswered.size() + unsent.size() >= MAX_UNANSWERED) {
      return Future.failedFuture(
          Refusal.unavailable(MAX_UNANSWERED + " calls already wait for the ResourceManager"));
    }
    Promise<MasterEvent.Answered> answer = Promise.promise();
    unsent.add(new Unanswered(call, Footprint.of(call), answer));
    fillWindow();
    return answer.future();
  }

  private void fillWindow() {
    while (bytesInFlight < MAX_BYTES_IN_FLIGHT && !unsent.isEmpty()) {
      Unanswered next = unsent.remove();
      bytesInFlight += next.bytes();
      unanswered.put(++lastNumber, next);
      connection.send(lastNumber, next.call());
    }
  }

  /** Leaves out an ask's launch if the spec has it, since a job may have an ask for each task. */
  private MasterCall withoutKnownLaunch(MasterCall.AddAsk add) {
    Launch inSpec = launchesOfGroups.get(add.ask().firstTask().name());
    return inSpec != null && inSpec.equals(add.ask().launch())
        ? new MasterCall.AddGroupAsk(add.ask().withLaunch(null))
        : add;
  }

  private boolean isNew(MasterEvent event) {
    if (event instanceof MasterEvent.NodeChanged changed) {
      return !changed.node().equals(nodes.put(changed.node().id(), changed.node()));
    }
    return !(event instanceof MasterEvent.Granted granted)
        || announcedGrants.add(granted.container().id());
  }

  private void catchUp(MasterEvent.Registered state) {
    registered = true;
    if (!started) {
      started = true;
      exitsDelivered = state.exitsCovered();
      state
          .wanted()
          .revision()
          .spec()
          .tasks()
          .forEach(group -> launchesOfGroups.put(group.name(), group.launch()));
      state.nodes().forEach(node -> nodes.put(node.id(), node));
      onStart.accept(state);
    }
    receive(state.wanted());
    receive(state.draining());
    state.nodes().forEach(node -> receive(new MasterEvent.NodeChanged(node)));
    if (MasterEvent.Changed.isSentFor(state.wanted().revision().spec())) {
      state.live().forEach(container -> receive(new MasterEvent.Changed(container)));
    }
    state.exits().stream()
        .skip(exitsDelivered - state.exitsCovered())
        .forEachOrdered(this::deliver);
    // Grants come last, since the master's choice of a launch may depend on every exit.
    Set<ContainerId> unlaunched = Set.copyOf(state.unlaunched());
    state.live().stream()
        .filter(container -> unlaunched.contains(container.id()))
        .forEach(container -> receive(new MasterEvent.Granted(container)));
  }

  private void deliver(Container ended) {
    exitsDelivered++;
    announcedGrants.remove(ended.id());
    onExit.accept(ended, requireNonNull(ended.exit()));
  }

  private void complete(MasterEvent.Answered answered) {
    Unanswered call = unanswered.remove(answered.number());
    if (call == null) {
      return;
    }
    bytesInFlight -= call.bytes();
    fillWindow();
    Problem problem = answered.problem();
    if (problem == null) {
      call.answer().complete(answered);
    } else {
      call.answer().fail(problem.toRefusal());
    }
  }
}
