package io.weft.agent;

import io.vertx.core.Context;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.protocol.Loop;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.NodeEvent;
import io.weft.sdk.internal.MasterChannel;
import io.weft.sdk.internal.MasterFactory;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The container of a built-in master, which is deployed in the NodeManager's JVM. The master ends
 * with the NodeManager, and is then started again.
 */
final class MasterContainer implements HostedContainer {
  private static final Logger LOG = LoggerFactory.getLogger(MasterContainer.class);

  private final Context context;
  private final ContainerId id;
  private final Uplink uplink;
  private final ReportedStatus status;
  private final MasterChannel channel;
  private final Future<String> deployment;

  MasterContainer(
      Context context, Loop loop, ContainerId id, MasterFactory factory, Uplink uplink) {
    this.context = context;
    this.id = id;
    this.uplink = uplink;
    this.status = new ReportedStatus(id, uplink::send);
    this.channel =
        new MasterChannel(
            loop::uptimeMillis, false, cause -> context.runOnContext(now -> fail(cause)));
    this.deployment =
        context
            .owner()
            .deployVerticle(() -> channel.host(factory.create()), new DeploymentOptions());
  }

  void start(long pid) {
    deployment.onComplete(
        deployed -> {
          status.started(pid, null);
          reconnected();
        },
        cause ->
            status.ended(
                ReportedStatus.failureToStart(Exit.CODE_CANNOT_RUN, IoErrors.describe(cause))));
  }

  void deliver(MasterEvent event) {
    channel.deliver(event);
  }

  @Override
  public List<NodeEvent> history() {
    return status.history();
  }

  @Override
  public void stop(@Nullable Duration grace) {
    end(ExitEvidence.KILLED);
  }

  @Override
  public void reconnected() {
    if (!deployment.succeeded() || status.hasEnded()) {
      return;
    }
    // Calls go to this session only. In the next session, a call could overtake earlier calls that
    // are being repeated.
    Consumer<NodeEvent> session = uplink.currentSession();
    channel.connect(
        (number, call) ->
            context.runOnContext(
                now -> {
                  session.accept(new NodeEvent.FromMaster(id, number, call));
                }));
  }

  private void fail(Throwable cause) {
    LOG.warn("the master in {} failed", id, cause);
    end(Exit.of(ExitCause.EXITED, 1, "threw " + cause));
  }

  private void end(Exit exit) {
    deployment.compose(context.owner()::undeploy).onComplete(gone -> status.ended(exit));
  }
}
