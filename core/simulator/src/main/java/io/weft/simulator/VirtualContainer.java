package io.weft.simulator;

import io.weft.agent.HostedContainer;
import io.weft.agent.Leases;
import io.weft.agent.NodeAgent;
import io.weft.agent.ReportedStatus;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.Serving;
import io.weft.protocol.Loop;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A {@link VirtualProcess} as one incarnation of a NodeManager watches it. The next incarnation
 * begins an unfinished upload again.
 */
final class VirtualContainer implements HostedContainer {
  private static final int UPLOAD_RETRY_MILLIS = 500;

  private final NodeManagerHost host;
  private final VirtualProcess process;
  private final Leases leases;
  private final Loop loop;
  private final ReportedStatus status;
  private boolean reportedStart;
  private boolean judged;

  VirtualContainer(NodeManagerHost host, VirtualProcess process, NodeAgent agent) {
    this.host = host;
    this.process = process;
    this.leases = agent.leases();
    this.loop = host.loop();
    this.status = new ReportedStatus(process.grant.id(), agent.uplink()::send);
    process.onChange(() -> loop.execute(this::reportStatus));
    reportStatus();
  }

  void launch() {
    host.volumes
        .attach(process)
        .onSuccess(attached -> startSoon())
        .onFailure(
            cause ->
                status.ended(
                    ReportedStatus.failureToStart(
                        Exit.CODE_CANNOT_RUN, String.valueOf(cause.getMessage()))));
  }

  /**
   * Starts the process after a delay. For an at-most-one container, the delay is sometimes longer
   * than its lease.
   */
  private void startSoon() {
    Timeline time = host.time;
    if (!process.isAtMostOne()) {
      loop.after(time.random().nextInt(30), process::start);
      return;
    }
    Leases.Lease lease = leases.open();
    leases
        .nextRenewal()
        .onSuccess(
            renewed -> {
              process.leaseFor(lease.remaining());
              loop.after(time.random().nextInt(time.chance(0.1) ? 8000 : 30), process::start);
            });
  }

  @Override
  public List<NodeEvent> history() {
    return status.history();
  }

  @Override
  public void stop(@Nullable Duration grace) {
    process.stop(grace);
  }

  private void reportStatus() {
    if (process.hasStarted() && !reportedStart) {
      reportedStart = true;
      status.started(process.grant.id().number(), endpoint());
      host.subscribeIfProxy(process.grant.id());
      if (process.isAtMostOne()) {
        leases.keep(process.grant.id(), () -> process.leaseFor(leases.length()));
      }
    }
    if (process.hasEnded() && !judged) {
      judged = true;
      leases.drop(process.grant.id());
      Exit exit = process.evidence().judge();
      host.world.promises().outcomes().judged(process, exit);
      if (exit.succeeded() && process.hasOutputs()) {
        upload(exit);
      } else {
        status.ended(exit);
      }
    } else if (process.isRunning() && process.isReady()) {
      status.ready();
    }
  }

  /**
   * Uploads the outputs. The upload succeeds if the same ResourceManager is active and reachable
   * when it begins and when it ends.
   */
  private void upload(Exit exit) {
    Timeline time = host.time;
    Incarnation receiver = receiver();
    loop.after(
        time.random().nextInt(time.chance(0.3) ? 2000 : 50),
        () -> {
          if (receiver == null || !receiver.equals(receiver())) {
            loop.after(UPLOAD_RETRY_MILLIS, () -> upload(exit));
            return;
          }
          String sha256 = host.world.promises().outcomes().uploaded(process);
          status.ended(
              new Exit(exit.cause(), exit.code(), exit.message(), exit.usage(), sha256, false));
        });
  }

  private @Nullable Endpoint endpoint() {
    Serving serving = process.work.launch().serving();
    return serving == null
        ? null
        : new Endpoint(
            host.name,
            serving.ports().stream()
                .collect(
                    Collectors.toMap(
                        port -> port, port -> serving.fixedPorts().getOrDefault(port, 1))));
  }

  private @Nullable Incarnation receiver() {
    return host.world
        .active()
        .filter(active -> !host.world.network().isCut(host, active))
        .map(Host::incarnation)
        .filter(incarnation -> !incarnation.isPaused())
        .orElse(null);
  }
}
