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
import io.weft.protocol.MasterCall;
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
 * Pushes tasks to containers that stay. It grows with the tasks that wait, shrinks when workers are
 * idle, and runs a task again when its worker dies. Tasks live only in this master, so the next one
 * submits again what its checkpoint lacks. Use it on the master's context.
 */
public final class WorkerPool {
  static final String ADDRESS = "weft.worker.";
  private static final int MAX_WAITING = 1_000_000;
  private static final int MAX_TRIES = 3;
  private static final int MAX_MISSES = 100;
  private static final long REVIEW_MILLIS = 250;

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

    /** Sends in a row that did not reach it. It sits out until the next review. */
    int misses;

    Worker(ContainerId id, int index) {
      this.id = id;
      this.address = ADDRESS + id;
      this.index = index;
    }
  }

  private final Map<ContainerId, Worker> workers = new TreeMap<>();

  /** Those with room, the one that has waited longest first. */
  private final Set<Worker> vacant = new LinkedHashSet<>();

  /** By key, the index of each worker that is asked for. */
  private final Map<String, Integer> asked = new TreeMap<>();

  private final Deque<Job> waiting = new ArrayDeque<>();
  private final Vertx vertx;
  private final MasterSession session;
  private final LongSupplier clock;
  private final WorkerOptions options;
  private final DeliveryOptions delivery;
  private final String keyPrefix;
  private int unfinished;
  private int staying;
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
    attempt.liveContainers().forEach(this::changed);
    grow();
    vertx.setPeriodic(REVIEW_MILLIS, due -> review());
  }

  /**
   * Returns the worker's result, which must be an {@code R}. It fails with a {@link TaskFailure} if
   * the worker's future does, if three workers in turn die of the task, or if none can start.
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

  /** How many workers take tasks now. */
  public int size() {
    return (int)
        workers.values().stream().filter(worker -> worker.ready && !worker.leaving).count();
  }

  void changed(Container container) {
    if (!isOwn(container.ask())) {
      return;
    }
    asked.remove(container.ask());
    Worker worker =
        workers.computeIfAbsent(
            container.id(),
            id -> {
              staying++;
              return new Worker(id, requireNonNull(container.task()).index());
            });
    if (container.stopCause() != null) {
      retire(worker);
    } else if (container.isReady() && !worker.ready) {
      worker.ready = true;
      failedStarts = 0;
      offer(worker);
    }
  }

  void ended(Container container, Exit exit) {
    if (!isOwn(container.ask())) {
      return;
    }
    asked.remove(container.ask());
    Worker worker = workers.remove(container.id());
    if (worker == null) {
      return;
    }
    retire(worker);
    boolean ownFault = !exit.isClustersDoing() && container.stopCause() == null;
    String fate = container.task() + " " + exit.message();
    for (Job job : List.copyOf(worker.jobs)) {
      worker.jobs.remove(job);
      again(job, ownFault, fate);
    }
    if (ownFault && !container.becameReady() && ++failedStarts >= MAX_TRIES) {
      giveUp(fate);
    }
    dispatch();
    grow();
  }

  private void dispatch() {
    while (!waiting.isEmpty() && !vacant.isEmpty()) {
      Worker worker = vacant.iterator().next();
      Job job = waiting.remove();
      vacant.remove(worker);
      worker.jobs.add(job);
      if (worker.jobs.size() < options.tasksPerWorker) {
        vacant.add(worker);
      }
      Future.succeededFuture(job.task)
          .compose(task -> vertx.eventBus().request(worker.address, task, delivery))
          .onComplete(reply -> answered(worker, job, reply));
    }
  }

  private void answered(Worker worker, Job job, AsyncResult<Message<Object>> reply) {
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
      offer(worker);
      job.result.complete(reply.result().body());
    } else if (failure == ReplyFailure.RECIPIENT_FAILURE) {
      offer(worker);
      fail(job, String.valueOf(reply.cause().getMessage()));
    } else {
      boolean hung = failure == ReplyFailure.TIMEOUT;
      vacant.remove(worker);
      if (hung || ++worker.misses >= MAX_MISSES) {
        stop(worker);
      }
      again(job, hung, "a task took longer than " + Durations.format(options.taskTimeout));
      dispatch();
    }
  }

  private void offer(Worker worker) {
    if (!worker.leaving) {
      worker.idleSinceMillis = clock.getAsLong();
      vacant.add(worker);
      dispatch();
    }
  }

  private void again(Job job, boolean counts, String fate) {
    if (counts && ++job.tries >= MAX_TRIES) {
      fail(job, "a task was tried " + MAX_TRIES + " times, and at the last " + fate);
    } else {
      waiting.addFirst(job);
    }
  }

  private void fail(Job job, String message) {
    unfinished--;
    job.result.fail(new TaskFailure(1, message));
  }

  /** The workers that there are carry on. With none, the tasks would wait for ever. */
  private void giveUp(String reason) {
    failedStarts = MAX_TRIES;
    if (size() == 0) {
      List<Job> stranded = List.copyOf(waiting);
      waiting.clear();
      stranded.forEach(job -> fail(job, "the pool has no worker: " + reason));
    }
  }

  private int wanted() {
    return Math.max(
        options.min,
        Math.min(options.max, (unfinished + options.tasksPerWorker - 1) / options.tasksPerWorker));
  }

  private void grow() {
    while (staying + asked.size() < wanted() && failedStarts < MAX_TRIES) {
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

  private void review() {
    for (Worker worker : List.copyOf(workers.values())) {
      if (worker.misses > 0 && worker.jobs.size() < options.tasksPerWorker) {
        offer(worker);
      } else if (worker.ready
          && worker.jobs.isEmpty()
          && staying > wanted()
          && clock.getAsLong() - worker.idleSinceMillis >= options.idleTimeout.toMillis()) {
        stop(worker);
      }
    }
    for (String key : List.copyOf(asked.keySet())) {
      if (staying + asked.size() > wanted()) {
        asked.remove(key);
        session.call(new MasterCall.CancelAsk(key));
      }
    }
    failedStarts =
        staying == 0 && !waiting.isEmpty() && failedStarts >= MAX_TRIES ? 0 : failedStarts;
    grow();
  }

  private void stop(Worker worker) {
    if (retire(worker)) {
      session.call(new MasterCall.StopContainer(worker.id));
    }
  }

  /** Returns whether it was staying. */
  private boolean retire(Worker worker) {
    vacant.remove(worker);
    boolean stayed = !worker.leaving;
    worker.leaving = true;
    staying -= stayed ? 1 : 0;
    return stayed;
  }

  private boolean isOwn(@Nullable String askKey) {
    return askKey != null && askKey.startsWith("pool/" + options.name + "/");
  }
}
