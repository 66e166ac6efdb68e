package io.weft.simulator;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.control.node.HostedContainer;
import io.weft.control.node.NodeAgent;
import io.weft.control.node.Progress;
import io.weft.protocol.Grant;
import io.weft.protocol.Loop;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A task's process. It outlives its NodeManager, and no pause of that touches it. */
final class VirtualProcess {
  private static final Exit KILLED = Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, "was killed");

  final Grant grant;
  final Grant.Command work;
  private final NodeHost host;
  private Runnable onChange = () -> {};
  private @Nullable Exit exit;
  private boolean started;
  private boolean ready;
  private long leaseEndMillis;

  VirtualProcess(NodeHost host, Grant grant, Grant.Command work) {
    this.host = host;
    this.grant = grant;
    this.work = work;
  }

  boolean isAtMostOne() {
    return work.launch().serving() != null && work.launch().serving().atMostOne();
  }

  boolean hasStarted() {
    return started;
  }

  boolean isRunning() {
    return started && exit == null;
  }

  /** Lets the current NodeManager watch it. */
  HostedContainer watchedBy(NodeAgent agent, Loop loop) {
    Progress progress = new Progress(grant.id(), agent.uplink()::send);
    Runnable look =
        new Runnable() {
          private boolean toldStart;

          @Override
          public void run() {
            if (started && !toldStart) {
              toldStart = true;
              progress.started(grant.id().number(), null);
            }
            if (exit != null) {
              agent.leases().drop(grant.id());
              progress.ended(exit);
            } else if (ready) {
              progress.ready();
            }
          }
        };
    look.run();
    onChange = () -> loop.execute(look);
    if (isAtMostOne() && exit == null) {
      agent
          .leases()
          .keep(
              grant.id(),
              () -> leaseEndMillis = host.time.nowMillis() + agent.leases().length().toMillis());
    }
    return new HostedContainer() {
      @Override
      public List<NodeEvent> history() {
        return progress.history();
      }

      @Override
      public void stop(@Nullable Duration grace) {
        if (exit == null) {
          host.world.promises().stopOrdered(VirtualProcess.this);
        }
        if (!Duration.ZERO.equals(grace) && started) {
          host.time.after(host.time.random().nextInt(300), () -> end(KILLED));
        } else {
          end(KILLED);
        }
      }
    };
  }

  void start() {
    if (exit != null) {
      return;
    }
    started = true;
    host.world.promises().started(this, host);
    onChange.run();
    MasterSimulation.TaskRun run = host.world.script().tasks().apply(work.task(), work.launch());
    if (!run.equals(MasterSimulation.TaskRun.UNTIL_STOPPED)) {
      host.time.after(
          Math.max(1, run.time().toMillis()),
          () ->
              end(Exit.of(ExitCause.EXITED, run.exitCode(), "exited with code " + run.exitCode())));
    }
    if (work.launch().serving() != null) {
      host.time.after(
          host.time.random().nextInt(200),
          () -> {
            ready = true;
            onChange.run();
          });
    }
    if (isAtMostOne()) {
      watchLease();
    }
  }

  void end(Exit how) {
    if (exit == null) {
      exit = how;
      host.world.promises().ended(this, how);
      onChange.run();
    }
  }

  private void watchLease() {
    if (host.time.nowMillis() >= leaseEndMillis) {
      end(Exit.of(ExitCause.NODE_LOST, Exit.CODE_KILLED, "lost its lease"));
    } else if (exit == null) {
      host.time.after(leaseEndMillis - host.time.nowMillis(), this::watchLease);
    }
  }
}
