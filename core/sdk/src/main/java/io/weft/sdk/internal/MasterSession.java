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
import io.weft.protocol.MasterCall;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.Problem;
import io.weft.protocol.SchedulingStatus;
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
 * A master's side of the protocol. It hides lost connections: calls are repeated, and news is not.
 */
public final class MasterSession {
  private static final int MAX_UNANSWERED = 200_000;
  private static final long REGISTER_NUMBER = 0;

  /** Further calls wait here, so that one master cannot fill the session of its node. */
  private static final long MAX_BYTES_UNDER_WAY = Sizes.MIB;

  /** Sends a numbered call. Once its connection is replaced, it sends into the void. */
  public interface Connection {
    void send(long number, MasterCall call);
  }

  private record Unanswered(MasterCall call, long bytes, Promise<MasterEvent.Answered> answer) {}

  private final Consumer<MasterEvent.Registered> onStart;
  private final BiConsumer<Container, Exit> onExit;
  private final Consumer<MasterEvent> onNews;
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
  private long bytesUnderWay;

  public MasterSession(
      Consumer<MasterEvent.Registered> onStart,
      BiConsumer<Container, Exit> onExit,
      Consumer<MasterEvent> onNews) {
    this.onNews = onNews;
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
    return send(call instanceof MasterCall.AddAsk add ? shortened(add) : call).mapEmpty();
  }

  public Future<SchedulingStatus> inquire() {
    return send(new MasterCall.Inquire()).map(answer -> requireNonNull(answer.prospects()));
  }

  /** One report is under way at a time, and only the latest waits for it. */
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
    if (event instanceof MasterEvent.Registered picture) {
      catchUp(picture);
    } else if (event instanceof MasterEvent.Answered answered) {
      complete(answered);
    } else if (!registered) {
      return; // Whatever comes before the registration's answer is in that answer too.
    } else if (event instanceof MasterEvent.Exited exited) {
      deliver(exited.container());
    } else if (isNews(event)) {
      onNews.accept(event);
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
    while (bytesUnderWay < MAX_BYTES_UNDER_WAY && !unsent.isEmpty()) {
      Unanswered next = unsent.remove();
      bytesUnderWay += next.bytes();
      unanswered.put(++lastNumber, next);
      connection.send(lastNumber, next.call());
    }
  }

  /** A job may have an ask for each task, and the ResourceManager has their launch in the spec. */
  private MasterCall shortened(MasterCall.AddAsk add) {
    Launch inSpec = launchesOfGroups.get(add.ask().firstTask().name());
    return inSpec != null && inSpec.equals(add.ask().launch())
        ? new MasterCall.AddGroupAsk(add.ask().withLaunch(null))
        : add;
  }

  private boolean isNews(MasterEvent event) {
    if (event instanceof MasterEvent.NodeChanged changed) {
      return !changed.node().equals(nodes.put(changed.node().id(), changed.node()));
    }
    return !(event instanceof MasterEvent.Granted granted)
        || announcedGrants.add(granted.container().id());
  }

  private void catchUp(MasterEvent.Registered picture) {
    registered = true;
    if (!started) {
      started = true;
      exitsDelivered = picture.exitsCovered();
      picture
          .wanted()
          .revision()
          .spec()
          .tasks()
          .forEach(group -> launchesOfGroups.put(group.name(), group.launch()));
      picture.nodes().forEach(node -> nodes.put(node.id(), node));
      onStart.accept(picture);
    }
    receive(picture.wanted());
    receive(picture.draining());
    picture.nodes().forEach(node -> receive(new MasterEvent.NodeChanged(node)));
    if (MasterEvent.Changed.isSentFor(picture.wanted().revision().spec())) {
      picture.live().forEach(container -> receive(new MasterEvent.Changed(container)));
    }
    picture.exits().stream()
        .skip(exitsDelivered - picture.exitsCovered())
        .forEachOrdered(this::deliver);
    // Last, since the choice of work may depend on all that has ended.
    Set<ContainerId> unlaunched = Set.copyOf(picture.unlaunched());
    picture.live().stream()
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
    bytesUnderWay -= call.bytes();
    fillWindow();
    Problem problem = answered.problem();
    if (problem == null) {
      call.answer().complete(answered);
    } else {
      call.answer().fail(problem.toRefusal());
    }
  }
}
