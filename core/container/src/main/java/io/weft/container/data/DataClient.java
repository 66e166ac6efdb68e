package io.weft.container.data;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxException;
import io.vertx.core.shareddata.Lock;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToNode;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Makes a container's calls on shared data, in order, and repeats the unanswered ones in each new
 * session. Its futures complete on their callers' contexts; its state lives on the link's.
 */
public final class DataClient {
  private static final int MAX_WAITING = 10_000;
  private static final long SYNC_PATIENCE_MILLIS = 2000;

  /** Outlasts a restart of the ResourceManager. */
  private static final long PATIENCE_MILLIS = 60_000;

  private record Call(long number, DataCall call, CompletableFuture<DataAnswer> answer) {}

  private final Deque<Call> unsent = new ArrayDeque<>();

  /** The calls on maps and counters that have been sent. */
  private final NavigableMap<Long, Call> window = new TreeMap<>();

  /** The other calls, which may wait long and need no receipt, so that they hold up nothing. */
  private final NavigableMap<Long, Call> aside = new TreeMap<>();

  private final NodeLink link;
  private final Vertx vertx;
  private long lastNumber;
  private boolean online;

  public DataClient(NodeLink link) {
    this.link = link;
    this.vertx = link.context().owner();
  }

  public void resume() {
    online = true;
    Stream.concat(window.values().stream(), aside.values().stream())
        .sorted(Comparator.comparingLong(Call::number))
        .forEach(this::send);
  }

  /** Nobody waits for news that cannot come. */
  public void suspend() {
    online = false;
    aside.values().stream()
        .filter(each -> each.call() instanceof DataCall.Sync)
        .toList()
        .forEach(each -> receive(DataAnswer.done(each.number())));
  }

  public void receive(DataAnswer answer) {
    Call call =
        window.containsKey(answer.number())
            ? window.get(answer.number())
            : aside.get(answer.number());
    if (call != null && answer.refusal() != null) {
      call.answer().completeExceptionally(new VertxException(answer.refusal(), true));
    } else if (call != null) {
      call.answer().complete(answer);
    }
  }

  /** Runs {@code then} once all news of the bus so far is here, or soon if the cluster is away. */
  public void sync(Runnable then) {
    link.context()
        .runOnContext(
            now -> {
              if (online) {
                Call call = begin(new DataCall.Sync(), SYNC_PATIENCE_MILLIS, "");
                onceDone(call, then);
                sendAside(call);
              } else {
                then.run();
              }
            });
  }

  Future<DataAnswer> call(DataCall operation) {
    return onLink(
        () -> {
          requireRoom(unsent.size());
          Call call =
              begin(
                  operation,
                  PATIENCE_MILLIS,
                  "the cluster has not answered for a minute; a change may or may not have been made");
          unsent.add(call);
          fillWindow();
          return call.answer();
        });
  }

  Future<Lock> lock(String name, long timeoutMillis) {
    return onLink(
        () -> {
          requireRoom(aside.size());
          // Even a free lock takes a trip to the journal.
          Call call =
              begin(
                  new DataCall.Lock(name),
                  Math.max(timeoutMillis, 100),
                  "Timed out waiting to get lock " + name);
          AtomicBoolean released = new AtomicBoolean();
          Lock lock =
              () -> {
                if (released.compareAndSet(false, true)) {
                  link.context()
                      .runOnContext(
                          now -> sendAside(begin(new DataCall.Unlock(name, call.number()), 0, "")));
                }
              };
          sendAside(call);
          return call.answer()
              .whenComplete(
                  (granted, failure) -> {
                    if (failure != null) {
                      lock.release(); // The grant may be on its way.
                    }
                  })
              .thenApply(granted -> lock);
        });
  }

  /** With a timeout of 0, it is repeated until it is answered. */
  private Call begin(DataCall operation, long timeoutMillis, String timeoutMessage) {
    Call call = new Call(++lastNumber, operation, new CompletableFuture<>());
    long timer =
        timeoutMillis == 0
            ? -1
            : vertx.setTimer(
                timeoutMillis,
                due ->
                    call.answer().completeExceptionally(new VertxException(timeoutMessage, true)));
    onceDone(
        call,
        () -> {
          vertx.cancelTimer(timer);
          if (window.remove(call.number()) == null && aside.remove(call.number()) == null) {
            unsent.remove(call);
          }
          fillWindow();
        });
    return call;
  }

  private void fillWindow() {
    while (window.size() < DataRequest.WINDOW && !unsent.isEmpty()) {
      Call call = unsent.remove();
      window.put(call.number(), call);
      send(call);
    }
  }

  private void sendAside(Call call) {
    aside.put(call.number(), call);
    send(call);
  }

  private void send(Call call) {
    if (online) {
      link.send(
          new ToNode.Call(
              new DataRequest(
                  call.number(), window.isEmpty() ? 0 : window.firstKey(), call.call())));
    }
  }

  private <T> Future<T> onLink(Supplier<CompletableFuture<T>> action) {
    Promise<T> result = Promise.promise();
    Context caller = vertx.getOrCreateContext();
    link.context()
        .runOnContext(
            now ->
                Future.succeededFuture()
                    .compose(ready -> Future.fromCompletionStage(action.get()))
                    .onComplete(
                        result::complete,
                        cause ->
                            result.fail(
                                cause instanceof CompletionException ? cause.getCause() : cause)));
    return Future.fromCompletionStage(result.future().toCompletionStage(), caller);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The action is all that is wanted of it.
  private static void onceDone(Call call, Runnable action) {
    call.answer().whenComplete((answer, failure) -> action.run());
  }

  private static void requireRoom(int waiting) {
    if (waiting >= MAX_WAITING) {
      throw new VertxException(MAX_WAITING + " calls on shared data already wait", true);
    }
  }
}
