package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.ReplyException;
import io.vertx.core.eventbus.ReplyFailure;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.protocol.master.MasterCall;
import io.weft.sdk.internal.MasterSession;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs many tasks in a few long-lived containers, its workers. Get a pool from {@link
 * MasterVerticle#pool}, and use it only on the master's context.
 *
 * <p>The pool grows while tasks wait, shrinks when workers are idle, and runs a task again when its
 * worker dies. Tasks are kept only in this master's memory, so the next master must submit again
 * the tasks that its checkpoint does not show as done.
 */
public final class WorkerPool {
  static final String ADDRESS = "weft.worker.";
  private static final int MAX_WAITING = 1_000_000;
  private static final int MAX_TRIES = 3;
  private static final int MAX_MISSES = 100;
  private static final long RECONCILE_MILLIS = 250;

  private static final class Job {
    final Object task;
    final Promise<Object> result = Promise.promise();
    int tries;

    Job(Object task) {
      this.task = task;
    }
  }

  private static final class Worker {
    final Set<Job> jobs = new LinkedHashSet<>();
    final ContainerId id;
    final String address;
    final int index;
    boolean ready;
    boolean leaving;
    long idleSinceMillis;

    /**
     * How many sends in a row did not reach the worker. After a miss, the worker is passed over
     * until the next {@code reconcile}.
     */
    int misses;

    Worker(ContainerId id, int index) {
      this.id = id;
      this.address = ADDRESS + id;
      this.index = index;
    }
  }

  private final Map<ContainerId, Worker> workers = new TreeMap<>();

  /** The workers that can take another task, with the longest waiting first. */
  private final Set<Worker> available = new LinkedHashSet<>();

  /** By the ask's key, the index of each worker that has been asked for and not yet granted. */
  private final Map<String, Integer> asked = new TreeMap<>();

  private final Deque<Job> waiting = new ArrayDeque<>();
  private final Vertx vertx;
  private final MasterSession session;
  private final LongSupplier clock;
  private final WorkerOptions options;
  private final DeliveryOptions delivery;
  private final String keyPrefix;
  private int unfinished;
  private int activeWorkers;
  private int failedStarts;
  private long asks;

  WorkerPool(
      Vertx vertx,
      MasterSession session,
      LongSupplier clock,
      Attempt attempt,
      WorkerOptions options) {
    this.vertx = vertx;
    this.session = session;
    this.clock = clock;
    this.options = options;
    this.delivery = new DeliveryOptions().setSendTimeout(options.taskTimeout.toMillis());
    this.keyPrefix = "pool/" + options.name + "/" + attempt.number() + "/";
    attempt
        .waitingAsks()
        .forEach(
            (key, task) -> {
              if (isOwn(key)) {
                asked.put(key, task.index());
              }
            });
    attempt.liveContainers().forEach(this::onChange);
    grow();
    vertx.setPeriodic(RECONCILE_MILLIS, due -> reconcile());
  }

  /**
   * Runs a task on a worker, and returns the worker's result, which must be an {@code R}. The
   * future fails with a {@link TaskFailure} if the worker's future fails, if three workers in turn
   * die while they run the task, or if no worker can start.
   */
  @SuppressWarnings("unchecked") // As with the event bus, the caller knows what comes back.
  public <R> Future<R> submit(Object task) {
    if (waiting.size() >= MAX_WAITING) {
      return Future.failedFuture(
          Refusal.unavailable(MAX_WAITING + " tasks already wait in the pool"));
    }
    Job job = new Job(task);
    unfinished++;
    failedStarts = failedStarts >= MAX_TRIES ? 0 : failedStarts;
    waiting.add(job);
    dispatch();
    grow();
    return (Future<R>) job.result.future();
  }

  /** Returns how many workers are ready to take tasks. */
  public int size() {
    return (int)
        workers.values().stream().filter(worker -> worker.ready && !worker.leaving).count();
  }

  void onChange(Container container) {
    if (!isOwn(container.ask())) {
      return;
    }
    asked.remove(container.ask());
    Worker worker =
        workers.computeIfAbsent(
            container.id(),
            id -> {
              activeWorkers++;
              return new Worker(id, requireNonNull(container.task()).index());
            });
    if (container.stopCause() != null) {
      markLeaving(worker);
    } else if (container.isReady() && !worker.ready) {
      worker.ready = true;
      failedStarts = 0;
      markAvailable(worker);
    }
  }

  void onExit(Container container, Exit exit) {
    if (!isOwn(container.ask())) {
      return;
    }
    asked.remove(container.ask());
    Worker worker = workers.remove(container.id());
    if (worker == null) {
      return;
    }
    markLeaving(worker);
    boolean ownFault = !exit.isClustersDoing() && container.stopCause() == null;
    String reason = container.task() + " " + exit.message();
    for (Job job : List.copyOf(worker.jobs)) {
      worker.jobs.remove(job);
      retry(job, ownFault, reason);
    }
    if (ownFault && !container.becameReady() && ++failedStarts >= MAX_TRIES) {
      giveUp(reason);
    }
    dispatch();
    grow();
  }

  private void dispatch() {
    while (!waiting.isEmpty() && !available.isEmpty()) {
      Worker worker = available.iterator().next();
      Job job = waiting.remove();
      available.remove(worker);
      worker.jobs.add(job);
      if (worker.jobs.size() < options.tasksPerWorker) {
        available.add(worker);
      }
      Future.succeededFuture(job.task)
          .compose(task -> vertx.eventBus().request(worker.address, task, delivery))
          .onComplete(reply -> onReply(worker, job, reply));
    }
  }

  private void onReply(Worker worker, Job job, AsyncResult<Message<Object>> reply) {
    if (!worker.jobs.remove(job)) {
      return;
    }
    ReplyFailure failure =
        reply.cause() instanceof ReplyException known
            ? known.failureType()
            : ReplyFailure.RECIPIENT_FAILURE;
    if (reply.succeeded()) {
      worker.misses = 0;
      unfinished--;
      markAvailable(worker);
      job.result.complete(reply.result().body());
    } else if (failure == ReplyFailure.RECIPIENT_FAILURE) {
      markAvailable(worker);
      fail(job, String.valueOf(reply.cause().getMessage()));
    } else {
      boolean hung = failure == ReplyFailure.TIMEOUT;
      available.remove(worker);
      if (hung || ++worker.misses >= MAX_MISSES) {
        stop(worker);
      }
      retry(job, hung, "a task took longer than " + Durations.format(options.taskTimeout));
      dispatch();
    }
  }

  private void markAvailable(Worker worker) {
    if (!worker.leaving) {
      worker.idleSinceMillis = clock.getAsLong();
      available.add(worker);
      dispatch();
    }
  }

  private void retry(Job job, boolean counts, String reason) {
    if (counts && ++job.tries >= MAX_TRIES) {
      fail(job, "a task was tried " + MAX_TRIES + " times, and at the last " + reason);
    } else {
      waiting.addFirst(job);
    }
  }

  private void fail(Job job, String message) {
    unfinished--;
    job.result.fail(new TaskFailure(1, message));
  }

  /**
   * Stops asking for workers. Ready workers carry on; if there is none, the waiting tasks fail,
   * since they would wait for ever.
   */
  private void giveUp(String reason) {
    failedStarts = MAX_TRIES;
    if (size() == 0) {
      List<Job> stranded = List.copyOf(waiting);
      waiting.clear();
      stranded.forEach(job -> fail(job, "the pool has no worker: " + reason));
    }
  }

  private int desiredWorkers() {
    return Math.max(
        options.min,
        Math.min(options.max, (unfinished + options.tasksPerWorker - 1) / options.tasksPerWorker));
  }

  private void grow() {
    while (activeWorkers + asked.size() < desiredWorkers() && failedStarts < MAX_TRIES) {
      BitSet taken = new BitSet();
      asked.values().forEach(taken::set);
      workers.values().stream()
          .filter(worker -> !worker.leaving)
          .forEach(worker -> taken.set(worker.index));
      String key = keyPrefix + ++asks;
      Task task = new Task(options.name, taken.nextClearBit(0), options.max, 1);
      asked.put(key, task.index());
      session
          .call(
              new MasterCall.AddAsk(
                  new Ask(key, 1, options.size, 0, options.worker, task, options.placement)))
          .onFailure(
              refusal -> {
                asked.remove(key);
                giveUp(String.valueOf(refusal.getMessage()));
              });
    }
  }

  private void reconcile() {
    for (Worker worker : List.copyOf(workers.values())) {
      if (worker.misses > 0 && worker.jobs.size() < options.tasksPerWorker) {
        markAvailable(worker);
      } else if (worker.ready
          && worker.jobs.isEmpty()
          && activeWorkers > desiredWorkers()
          && clock.getAsLong() - worker.idleSinceMillis >= options.idleTimeout.toMillis()) {
        stop(worker);
      }
    }
    for (String key : List.copyOf(asked.keySet())) {
      if (activeWorkers + asked.size() > desiredWorkers()) {
        asked.remove(key);
        session.call(new MasterCall.CancelAsk(key));
      }
    }
    failedStarts =
        activeWorkers == 0 && !waiting.isEmpty() && failedStarts >= MAX_TRIES ? 0 : failedStarts;
    grow();
  }

  private void stop(Worker worker) {
    if (markLeaving(worker)) {
      session.call(new MasterCall.StopContainer(worker.id));
    }
  }

  /** Marks a worker as leaving. Returns false if it was leaving already. */
  private boolean markLeaving(Worker worker) {
    available.remove(worker);
    boolean wasActive = !worker.leaving;
    worker.leaving = true;
    activeWorkers -= wasActive ? 1 : 0;
    return wasActive;
  }

  private boolean isOwn(@Nullable String askKey) {
    return askKey != null && askKey.startsWith("pool/" + options.name + "/");
  }
}
