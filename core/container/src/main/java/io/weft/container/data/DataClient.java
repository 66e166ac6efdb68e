package io.weft.container.data;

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
 * Sends a container's calls on shared data in order, and repeats the unanswered calls in each new
 * session. Futures complete on their callers' contexts, and the client's state lives on the link's
 * context.
 */
public final class DataClient {
  private static final int MAX_WAITING = 10_000;
  private static final long SYNC_TIMEOUT_MILLIS = 2000;

  /** Long enough to outlast a restart of the ResourceManager. */
  private static final long TIMEOUT_MILLIS = 60_000;

  private record Call(long number, DataCall call, CompletableFuture<DataAnswer> answer) {}

  private final Deque<Call> unsent = new ArrayDeque<>();

  /** The calls on maps and counters that have been sent. */
  private final NavigableMap<Long, Call> window = new TreeMap<>();

  /**
   * The sent calls on locks, and the syncs. They may wait long, and the ResourceManager keeps no
   * answer for them, so they take no place in the window.
   */
  private final NavigableMap<Long, Call> outsideWindow = new TreeMap<>();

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
    Stream.concat(window.values().stream(), outsideWindow.values().stream())
        .sorted(Comparator.comparingLong(Call::number))
        .forEach(this::send);
  }

  /**
   * Stops sending, and completes the syncs, so that nobody waits for route updates that cannot
   * come.
   */
  public void suspend() {
    online = false;
    outsideWindow.values().stream()
        .filter(each -> each.call() instanceof DataCall.Sync)
        .toList()
        .forEach(each -> receive(DataAnswer.done(each.number())));
  }

  public void receive(DataAnswer answer) {
    Call call =
        window.containsKey(answer.number())
            ? window.get(answer.number())
            : outsideWindow.get(answer.number());
    if (call != null && answer.refusal() != null) {
      call.answer().completeExceptionally(new VertxException(answer.refusal(), true));
    } else if (call != null) {
      call.answer().complete(answer);
    }
  }

  /**
   * Runs {@code then} once all route updates so far have arrived, or soon if the cluster is
   * unreachable.
   */
  public void sync(Runnable then) {
    link.context()
        .runOnContext(
            now -> {
              if (online) {
                Call call = begin(new DataCall.Sync(), SYNC_TIMEOUT_MILLIS, "");
                onceDone(call.answer(), then);
                sendOutsideWindow(call);
              } else {
                then.run();
              }
            });
  }

  /**
   * Completes once the calls on maps and counters so far have been answered, and then those that
   * their answers have led to. Vert.x Web saves a session after its response has left, with a get
   * and then a put, and an instance that stops must not lose that.
   */
  public Future<Void> finishCalls() {
    return onLink(
        () -> {
          if (window.isEmpty()) {
            return CompletableFuture.completedFuture(null);
          }
          // The round trip gives the callers' threads time to make their next calls.
          CompletableFuture<Void> synced = new CompletableFuture<>();
          onceDone(allAnswered(), () -> sync(() -> synced.complete(null)));
          return synced.thenCompose(now -> allAnswered());
        });
  }

  private CompletableFuture<Void> allAnswered() {
    return CompletableFuture.allOf(
            Stream.concat(window.values().stream(), unsent.stream())
                .map(Call::answer)
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(refused -> null);
  }

  Future<DataAnswer> call(DataCall operation) {
    return onLink(
        () -> {
          requireBelowLimit(unsent.size());
          Call call =
              begin(
                  operation,
                  TIMEOUT_MILLIS,
                  "the cluster has not answered for a minute; a change may or may not have been made");
          unsent.add(call);
          fillWindow();
          return call.answer();
        });
  }

  Future<Lock> lock(String name, long timeoutMillis) {
    return onLink(
        () -> {
          requireBelowLimit(outsideWindow.size());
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
                          now ->
                              sendOutsideWindow(
                                  begin(new DataCall.Unlock(name, call.number()), 0, "")));
                }
              };
          sendOutsideWindow(call);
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

  /** Makes a numbered call. With a timeout of 0, the call is repeated until it is answered. */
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
        call.answer(),
        () -> {
          vertx.cancelTimer(timer);
          if (window.remove(call.number()) == null && outsideWindow.remove(call.number()) == null) {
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

  private void sendOutsideWindow(Call call) {
    outsideWindow.put(call.number(), call);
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
    return onCallersContext(result.future());
  }

  <T> Future<T> onCallersContext(Future<T> result) {
    return Future.fromCompletionStage(result.toCompletionStage(), vertx.getOrCreateContext());
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Only the action matters.
  private static void onceDone(CompletableFuture<?> future, Runnable action) {
    future.whenComplete((answer, failure) -> action.run());
  }

  private static void requireBelowLimit(int waiting) {
    if (waiting >= MAX_WAITING) {
      throw new VertxException(MAX_WAITING + " calls on shared data already wait", true);
    }
  }
}
