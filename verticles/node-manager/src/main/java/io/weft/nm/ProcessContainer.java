package io.weft.nm;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Usage;
import io.weft.cluster.DiskTask;
import io.weft.nm.process.ContainerProcess;
import io.weft.nm.process.LaunchFailure;
import io.weft.nm.process.NodeStore;
import io.weft.protocol.NodeEvent;
import io.weft.protocol.document.IoErrors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drives a {@link ContainerProcess} from the event loop: its timers, its stop and its reports. */
final class ProcessContainer implements HostedContainer {
  private static final Logger LOG = LoggerFactory.getLogger(ProcessContainer.class);
  private static final long STRAGGLER_CHECK_MILLIS = 50;
  private static final long STUCK_RETRY_MILLIS = 5000;

  private final Promise<Void> filesReady = Promise.promise();
  private final Promise<ContainerProcess> running = Promise.promise();
  private final List<Long> timers = new ArrayList<>();
  private final Context context;
  private final WorkerExecutor workers;
  private final ContainerId id;
  private final Progress progress;
  private final Duration stopGrace;
  private volatile boolean wanted = true;
  private boolean adopted;
  private boolean stopping;
  private boolean inGrace;
  private boolean exited;

  ProcessContainer(
      Context context,
      WorkerExecutor workers,
      ContainerId id,
      Consumer<NodeEvent> reporter,
      Duration stopGrace) {
    this.context = context;
    this.workers = workers;
    this.id = id;
    this.progress = new Progress(id, reporter);
    this.stopGrace = stopGrace;
  }

  /**
   * Calls {@code launcher} on a worker thread once the files are here, unless it is stopped first.
   */
  void launch(Future<?> files, Callable<NodeStore.Launched> launcher) {
    files.onComplete(fetched -> filesReady.tryComplete(), filesReady::tryFail);
    filesReady
        .future()
        .compose(ready -> workers.executeBlocking(launcher, false))
        .onFailure(cause -> progress.ended(LaunchFailure.exitFor(cause)))
        .onSuccess(
            launched -> {
              watch(launched.process(), launched.facts());
              Future.fromCompletionStage(launched.exited(), context)
                  .onComplete(done -> supervisorExited());
            });
  }

  /** Its supervisor is not this JVM's child, so its exit is noticed only by {@link #observe}. */
  void adopt(ContainerProcess process, ContainerProcess.Facts facts) {
    adopted = true;
    filesReady.complete();
    watch(process, facts);
    if (facts.stopping()) {
      stop(true);
    }
  }

  /** False once it was stopped while it waited for its files. Any thread may ask. */
  boolean isWanted() {
    return wanted;
  }

  @Override
  public List<NodeEvent> history() {
    return progress.history();
  }

  @Override
  public void stop(boolean withGrace) {
    if (!filesReady.future().isComplete()) {
      wanted = false;
      progress.ended(Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, "was killed before it started"));
      filesReady.fail("stopped");
    }
    running
        .future()
        .onSuccess(
            process -> terminate(process, ExitCause.KILLED, withGrace ? stopGrace : Duration.ZERO));
  }

  /** Returns the blocking work that looks at a running container, and reports on the event loop. */
  Optional<DiskTask> observe(boolean measure) {
    ContainerProcess process = running.future().result();
    if (process == null || exited) {
      return Optional.empty();
    }
    boolean pollsExit = adopted;
    return Optional.of(
        () -> {
          if (pollsExit && !process.isSupervised()) {
            context.runOnContext(now -> supervisorExited());
            return;
          }
          if (measure) {
            process.measure();
          }
          Usage usage = process.usage();
          context.runOnContext(now -> progress.sampled(usage));
        });
  }

  private void watch(ContainerProcess process, ContainerProcess.Facts facts) {
    if (facts.pid() != null) {
      progress.started(facts.pid());
    }
    if (facts.deadlineMillis() != null) {
      after(
          facts.deadlineMillis() - System.currentTimeMillis(),
          () -> terminate(process, ExitCause.TIMED_OUT, stopGrace));
    }
    running.complete(process);
  }

  private void terminate(ContainerProcess process, ExitCause cause, Duration grace) {
    if (exited || (stopping && !grace.isZero())) {
      return;
    }
    stopping = true;
    inGrace = true;
    attempt("signal", () -> process.terminate(cause))
        .onComplete(
            signalled ->
                after(
                    grace.toMillis(),
                    () -> {
                      inGrace = false;
                      attempt("kill", process::kill);
                    }));
  }

  private void supervisorExited() {
    if (!exited) {
      exited = true;
      finish(running.future().result());
    }
  }

  /** During a stop, the main process's children keep the rest of the grace. */
  private void finish(ContainerProcess process) {
    boolean patient = inGrace;
    workers
        .executeBlocking(
            () -> patient && process.hasMembers() ? Optional.<Exit>empty() : process.finish(),
            false)
        .onComplete(
            result -> {
              if (result.succeeded() && result.result().isPresent()) {
                timers.forEach(context.owner()::cancelTimer);
                progress.ended(result.result().get());
                return;
              }
              if (!patient) {
                String cause =
                    result.failed() ? IoErrors.describe(result.cause()) : "a process does not die";
                LOG.warn("{} cannot be cleaned up, and keeps its resources: {}", id, cause);
              }
              context
                  .owner()
                  .setTimer(
                      patient ? STRAGGLER_CHECK_MILLIS : STUCK_RETRY_MILLIS,
                      due -> finish(process));
            });
  }

  private Future<Void> attempt(String verb, DiskTask task) {
    return task.runOn(workers)
        .onFailure(cause -> LOG.warn("cannot {} {}: {}", verb, id, IoErrors.describe(cause)));
  }

  private void after(long millis, Runnable action) {
    if (!progress.hasEnded()) {
      timers.add(context.owner().setTimer(Math.max(1, millis), due -> action.run()));
    }
  }
}
