package io.weft.simulator;

import io.weft.agent.ExitEvidence;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.protocol.Grant;
import io.weft.protocol.VolumeInfo;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A task's simulated process, and what its supervisor and its node have recorded about it. The
 * process keeps running while its NodeManager is paused or down.
 */
final class VirtualProcess {
  /**
   * Some programs trap SIGTERM and exit with 0. Others die of the signal, or exit with an error.
   */
  private static final List<Integer> CODES_AFTER_SIGTERM = List.of(0, 143, 1);

  final Grant grant;
  final Grant.Command work;
  List<VolumeInfo> volumes = List.of();
  private final NodeManagerHost host;
  private final Timeline time;
  private Runnable onChange = () -> {};
  private boolean started;
  private boolean ready;
  private boolean signalled;
  private boolean killed;
  private boolean ended;
  private boolean outputsTorn;
  private long leaseEndMillis;

  private @Nullable Exit stop;
  private boolean leaseLapsed;
  private boolean interrupted;
  private boolean rebooted;
  private @Nullable Exit ownExit;

  VirtualProcess(NodeManagerHost host, Grant grant, Grant.Command work) {
    this.host = host;
    this.time = host.time;
    this.grant = grant;
    this.work = work;
  }

  boolean isAtMostOne() {
    return work.launch().serving() != null && work.launch().serving().atMostOne();
  }

  List<String> volumeIds() {
    return volumes.stream().map(VolumeInfo::id).toList();
  }

  boolean hasOutputs() {
    return !work.launch().taskFiles().outputs().isEmpty();
  }

  boolean hasTornOutputs() {
    return outputsTorn;
  }

  boolean hasStarted() {
    return started;
  }

  boolean isReady() {
    return ready;
  }

  boolean isRunning() {
    return started && !ended;
  }

  /**
   * Whether it has had SIGKILL and has yet to die. Its room may have been given up with its node.
   */
  boolean isDying() {
    return killed && !ended;
  }

  boolean hasEnded() {
    return ended;
  }

  /** What a NodeManager finds on the disk. */
  ExitEvidence evidence() {
    return new ExitEvidence(
        stop,
        leaseLapsed,
        interrupted && !host.world.flaws().contains(Flaw.NO_SENTINEL),
        rebooted && hasOutputs() && !host.world.flaws().contains(Flaw.NO_BOOT_ID),
        ownExit);
  }

  void onChange(Runnable listener) {
    onChange = listener;
  }

  void leaseFor(Duration length) {
    leaseEndMillis = time.nowMillis() + length.toMillis();
  }

  void start() {
    if (isAtMostOne()) {
      watchLease();
    }
    if (ended) {
      return;
    }
    started = true;
    host.world.clients().started(this);
    host.world.promises().started(this, host);
    onChange.run();
    MasterSimulation.TaskRun run = host.world.script().tasks().apply(work.task(), work.launch());
    if (!run.equals(MasterSimulation.TaskRun.UNTIL_STOPPED)) {
      time.after(Math.max(1, run.time().toMillis()), () -> finish(run.exitCode()));
    }
    if (work.launch().serving() != null) {
      time.after(
          time.random().nextInt(200),
          () -> {
            ready = true;
            onChange.run();
          });
    }
  }

  /** Stops the process, as its NodeManager does. */
  void stop(@Nullable Duration grace) {
    if (ended) {
      return;
    }
    host.world.promises().stopOrdered(this);
    host.world.promises().addresses().stopOrdered(this, grace);
    if (evidence().isUndecided()) {
      stop = ExitEvidence.KILLED;
    }
    if (started && !Duration.ZERO.equals(grace)) {
      terminate();
    } else if (started && !volumes.isEmpty()) {
      // A process that waits for its disk outlives even SIGKILL for a while.
      signalled = true;
      killed = true;
      time.after(time.random().nextInt(1500), this::end);
    } else {
      end();
    }
  }

  /** Sends SIGTERM to the process and its sentinel, as a host that shuts down does. */
  void interrupt() {
    if (isRunning()) {
      interrupted = true;
      terminate();
    }
  }

  /**
   * Ends the process with its host. Unless the disks were {@code synced}, part of the outputs may
   * be lost.
   */
  void powerOff(boolean synced) {
    rebooted = true;
    outputsTorn |= !synced && hasOutputs() && time.chance(0.5);
    end();
  }

  /** Lets the process end by itself, unless it has already been signalled. */
  void finish(int code) {
    if (!ended && !signalled) {
      host.world.promises().outcomes().ranToItsEnd(grant.id(), code);
      exit(code);
    }
  }

  private void terminate() {
    signalled = true;
    time.after(time.random().nextInt(300), () -> exit(time.oneOf(CODES_AFTER_SIGTERM)));
  }

  private void exit(int code) {
    if (!ended) {
      ownExit = Exit.of(ExitCause.EXITED, code, "exited with code " + code);
      end();
    }
  }

  private void end() {
    if (!ended) {
      ended = true;
      host.world.promises().ended(this);
      onChange.run();
    }
  }

  private void watchLease() {
    if (ended) {
      return;
    }
    if (time.nowMillis() >= leaseEndMillis) {
      leaseLapsed = true;
      end();
    } else {
      time.after(leaseEndMillis - time.nowMillis(), this::watchLease);
    }
  }
}
