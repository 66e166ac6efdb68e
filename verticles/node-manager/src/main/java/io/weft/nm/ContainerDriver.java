package io.weft.nm;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.agent.ExitEvidence;
import io.weft.agent.HostedContainer;
import io.weft.agent.ReportedStatus;
import io.weft.agent.TimeLimit;
import io.weft.agent.Uplink;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.Usage;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.files.DiskGuard;
import io.weft.nm.files.OutputUploader;
import io.weft.nm.instance.Instance;
import io.weft.nm.launch.ContainerProcess;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.launch.LaunchInfo;
import io.weft.nm.launch.Launcher;
import io.weft.nm.store.InstanceRecord;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.NodeEvent;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drives a {@link ContainerProcess} from the event loop: its timers, its stop and its reports. */
final class ContainerDriver implements HostedContainer, DiskGuard.Stoppable {
  static final Exit KILLED_BEFORE_START =
      Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, "was killed before it started");

  private static final Logger LOG = LoggerFactory.getLogger(ContainerDriver.class);
  private static final long SURVIVOR_CHECK_MILLIS = 50;

  private final Promise<Void> filesReady = Promise.promise();
  private final Promise<ContainerProcess> running = Promise.promise();
  private final Promise<Void> stopOrdered = Promise.promise();
  private final Promise<Exit> evictedAfterExit = Promise.promise();
  private final List<Long> timers = new ArrayList<>();
  private final Context context;
  private final WorkerPools pools;
  private final ContainerId id;
  private final ReportedStatus status;
  private final Duration stopGrace;
  private final long maxLogBytes;
  private final Provisioner provisioner;
  private final Reaper reaper;
  private final TimeLimit timeLimit;
  private @Nullable Instance instance;
  private volatile boolean wanted = true;
  private boolean polled;
  private boolean stopping;
  private boolean inGrace;
  private boolean exited;
  private boolean othersAwaitSignal;

  ContainerDriver(
      Context context,
      WorkerPools pools,
      ContainerId id,
      Uplink uplink,
      Provisioner provisioner,
      NodeManagerSettings.Containers rules) {
    this.provisioner = provisioner;
    this.maxLogBytes = rules.maxLogBytes();
    this.context = context;
    this.pools = pools;
    this.id = id;
    this.status = new ReportedStatus(id, uplink::send);
    this.timeLimit = new TimeLimit(this::after, uplink::isOnline);
    this.reaper = new Reaper(context.owner(), pools, status);
    this.stopGrace = rules.stopGrace();
  }

  /**
   * Calls {@code launcher} on a worker thread once the files are here, unless the container is
   * stopped first.
   */
  void launch(Future<?> files, Callable<Launcher.Launched> launcher) {
    files.onComplete(fetched -> filesReady.tryComplete(), filesReady::tryFail);
    filesReady
        .future()
        .compose(ready -> pools.launches().executeBlocking(launcher, false))
        .onFailure(cause -> end(LaunchFailure.exitFor(cause)))
        .onSuccess(
            launched -> {
              ContainerProcess process = launched.process();
              watch(process, () -> beginChecks(process, launched.info()), LaunchFailure::exitFor);
              Future.fromCompletionStage(launched.exited(), context)
                  .onComplete(done -> supervisorExited(), spawnerGone -> polled = true);
            });
  }

  /**
   * Takes over a container of an earlier NodeManager. The spawner does not know its supervisor, so
   * only {@link #observe} notices the exit.
   */
  void adopt(ContainerProcess process, LaunchInfo info) {
    polled = true;
    filesReady.complete();
    watch(
        process,
        () -> {
          provisioner.adopt(process);
          beginChecks(process, info);
        },
        cause -> ExitEvidence.interruption("could not be adopted: " + IoErrors.describe(cause)));
    if (info.stopping()) {
      stop(null);
    }
  }

  /** False if the container was stopped while it waited for its files. Any thread may call. */
  boolean isWanted() {
    return wanted;
  }

  ContainerProcess requireRunning() {
    ContainerProcess process = running.future().result();
    if (process == null || exited) {
      throw new Refusal(Refusal.Kind.CONFLICT, id + " is not running");
    }
    return process;
  }

  @Override
  public List<NodeEvent> history() {
    return status.history();
  }

  @Override
  public void stop(@Nullable Duration grace) {
    stopOrdered.tryComplete();
    endIfPreparing(KILLED_BEFORE_START);
    running
        .future()
        .onSuccess(
            process -> {
              Duration own = instance == null ? stopGrace : instance.stopGrace();
              terminate(process, ExitEvidence.KILLED, requireNonNullElse(grace, own));
            });
  }

  @Override
  public void extend(Duration timeout) {
    running
        .future()
        .onSuccess(
            process -> {
              if (timeLimit.extend(timeout)) {
                attempt("extend", () -> process.recordTimeout(timeout));
              }
            });
  }

  @Override
  public void evict(Exit verdict) {
    endIfPreparing(verdict);
    if (exited) {
      evictedAfterExit.tryComplete(verdict);
    }
    running.future().onSuccess(process -> terminate(process, verdict, Duration.ZERO));
  }

  @Override
  public List<ProcessHandle> processes() throws IOException {
    ContainerProcess process = running.future().result();
    return process == null ? List.of() : process.members();
  }

  /**
   * Returns the blocking task that samples a running container. The task reports on the event loop.
   */
  Optional<DiskTask> observe(boolean measure) {
    ContainerProcess process = running.future().result();
    if (process == null || exited) {
      return Optional.empty();
    }
    boolean pollsExit = polled;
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
          context.runOnContext(now -> status.sampled(usage));
          process.rotateLogs(maxLogBytes);
        });
  }

  private void endIfPreparing(Exit exit) {
    if (!filesReady.future().isComplete()) {
      wanted = false;
      status.ended(exit);
      filesReady.fail("stopped");
    }
  }

  /** A container that the node cannot monitor is stopped, and reported with the reason. */
  private void watch(ContainerProcess process, Runnable begin, Function<Throwable, Exit> verdict) {
    try {
      begin.run();
    } catch (RuntimeException e) {
      LOG.warn("cannot look after {}, so it is stopped", id, e);
      terminate(process, verdict.apply(e), stopGrace);
    }
    running.complete(process);
  }

  private void beginChecks(ContainerProcess process, LaunchInfo info) {
    InstanceRecord serving = info.instance();
    if (info.pid() != null) {
      status.started(info.pid(), serving == null ? null : serving.endpoint());
    }
    if (info.pid() != null && serving != null) {
      instance = provisioner.instances().watch(info, serving, new InstanceListener(process));
    }
    Duration timeout = info.timeout();
    if (timeout != null) {
      long ranMillis = System.currentTimeMillis() - info.startedAtMillis();
      timeLimit.start(timeout, ranMillis, verdict -> terminate(process, verdict, stopGrace));
    }
  }

  private void terminate(ContainerProcess process, Exit verdict, Duration grace) {
    if (exited || (stopping && !grace.isZero())) {
      return;
    }
    stopping = true;
    inGrace = true;
    // The verdict must be on disk before the container is signalled, or the container's exit could
    // be recorded first.
    attempt("judge", () -> process.recordStop(verdict))
        .transform(
            recorded ->
                instance != null && instance.askToStop()
                    ? Future.<Void>succeededFuture()
                    : signal(process, grace))
        .onComplete(
            signalled ->
                after(
                    grace.toMillis(),
                    () -> {
                      inGrace = false;
                      attempt("kill", process::kill);
                    }));
  }

  /**
   * Signals the main process. The other processes get SIGTERM once the main process has ended, or
   * once half the grace has passed.
   */
  private Future<Void> signal(ContainerProcess process, Duration grace) {
    othersAwaitSignal = true;
    after(exited ? 0 : grace.toMillis() / 2, () -> signalOthers(process));
    return attempt("signal", process::terminateMain);
  }

  private Future<Void> signalOthers(ContainerProcess process) {
    boolean due = othersAwaitSignal;
    othersAwaitSignal = false;
    return due ? attempt("signal", process::terminateOthers) : Future.succeededFuture();
  }

  private void supervisorExited() {
    if (!exited) {
      exited = true;
      if (instance != null) {
        // A verticle that was asked to stop got no signal, and neither did the processes that it
        // left.
        inGrace &= !instance.isVerticle();
        instance.askToStop();
      }
      ContainerProcess process = running.future().result();
      signalOthers(process).onComplete(signalled -> finish(process));
    }
  }

  /** During a stop, the main process's children keep the rest of the grace. */
  private void finish(ContainerProcess process) {
    boolean waitsForChildren = inGrace;
    pools
        .stops()
        .executeBlocking(
            () ->
                waitsForChildren && process.hasMembers()
                    ? Optional.<Exit>empty()
                    : process.finish(),
            false)
        .onComplete(
            result -> {
              if (result.succeeded() && result.result().isPresent()) {
                report(process, result.result().get());
              } else if (waitsForChildren) {
                context.owner().setTimer(SURVIVOR_CHECK_MILLIS, due -> finish(process));
              } else {
                reaper.killSurvivors(process, result.cause(), () -> finish(process));
              }
            });
  }

  /** No process is left, so the exit is reported whatever else goes wrong. */
  private void report(ContainerProcess process, Exit exit) {
    timers.forEach(context.owner()::cancelTimer);
    OutputUploader.Waiter waiter =
        new OutputUploader.Waiter(
            stopOrdered.future(), evictedAfterExit.future(), status::uploadDelayed);
    Future.succeededFuture()
        .compose(now -> provisioner.release(process, exit, waiter))
        .otherwise(
            cause -> {
              LOG.warn("cannot settle {}", id, cause);
              return exit.succeeded()
                  ? ExitEvidence.interruption(
                      "had finished, but its node then failed: " + IoErrors.describe(cause))
                  : exit;
            })
        .onSuccess(status::ended);
  }

  /**
   * A container that was stopped while it waited for its files is cleaned up elsewhere, once the
   * files have come.
   */
  private void end(Exit exit) {
    if (wanted) {
      provisioner.abandon(id, exit).onComplete(done -> status.ended(exit));
    }
  }

  private Future<Void> attempt(String verb, DiskTask task) {
    return task.runOn(pools.stops())
        .onFailure(cause -> LOG.warn("cannot {} {}: {}", verb, id, IoErrors.describe(cause)));
  }

  private void after(long millis, Runnable action) {
    if (!status.hasEnded()) {
      timers.add(context.owner().setTimer(Math.max(1, millis), due -> action.run()));
    }
  }

  private final class InstanceListener implements Instance.Listener {
    private final ContainerProcess process;

    InstanceListener(ContainerProcess process) {
      this.process = process;
    }

    @Override
    public void ready() {
      status.ready();
    }

    @Override
    public void healthy() {
      status.healthy();
    }

    /** A failed instance gets only the node's short grace, since its replacement is waiting. */
    @Override
    public void failed(Exit verdict) {
      terminate(process, verdict, stopGrace);
    }
  }
}
