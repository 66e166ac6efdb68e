package io.weft.sdk.internal;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.protocol.MasterCall;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.Problem;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A master's side of the protocol. It hides lost connections: calls are repeated, and exits are
 * not.
 */
public final class MasterSession {
  private static final int MAX_UNANSWERED = 200_000;
  private static final long REGISTER_NUMBER = 0;

  /** Sends a numbered call. Once its connection is replaced, it sends into the void. */
  public interface Connection {
    void send(long number, MasterCall call);
  }

  private record Unanswered(MasterCall call, Promise<Void> answer) {}

  private final Consumer<MasterEvent.Registered> onStart;
  private final BiConsumer<Container, Exit> onExit;
  private final Consumer<MasterEvent> onNews;
  private final Map<Long, Unanswered> unanswered = new LinkedHashMap<>();
  private Connection connection = (number, call) -> {};
  private boolean started;
  private boolean registered;
  private long lastNumber = REGISTER_NUMBER;
  private long exitsDelivered;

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

  public Future<Void> call(MasterCall call) {
    if (unanswered.size() >= MAX_UNANSWERED) {
      return Future.failedFuture(
          Refusal.unavailable(MAX_UNANSWERED + " calls already wait for the ResourceManager"));
    }
    Promise<Void> answer = Promise.promise();
    unanswered.put(++lastNumber, new Unanswered(call, answer));
    connection.send(lastNumber, call);
    return answer.future();
  }

  public void connected(Connection fresh) {
    connection = fresh;
    registered = false;
    fresh.send(REGISTER_NUMBER, new MasterCall.Register(started));
    unanswered.forEach((number, waiting) -> fresh.send(number, waiting.call()));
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
    } else {
      onNews.accept(event);
    }
  }

  private void catchUp(MasterEvent.Registered picture) {
    registered = true;
    if (!started) {
      started = true;
      exitsDelivered = picture.exitsCovered();
      onStart.accept(picture);
    }
    onNews.accept(picture.wanted());
    if (picture.wanted().revision().spec().hasServices()) {
      onNews.accept(picture.draining());
      picture.live().forEach(container -> onNews.accept(new MasterEvent.Changed(container)));
    }
    picture.exits().stream()
        .skip(exitsDelivered - picture.exitsCovered())
        .forEachOrdered(this::deliver);
  }

  private void deliver(Container ended) {
    exitsDelivered++;
    onExit.accept(ended, requireNonNull(ended.exit()));
  }

  private void complete(MasterEvent.Answered answered) {
    Unanswered call = unanswered.remove(answered.number());
    if (call == null) {
      return;
    }
    Problem problem = answered.problem();
    if (problem == null) {
      call.answer().complete();
    } else {
      call.answer().fail(problem.toRefusal());
    }
  }
}
