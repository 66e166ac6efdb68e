package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.net.NetClient;
import io.weft.agent.HostedContainer;
import io.weft.agent.NodeAgent;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.nm.files.PerUserWorkers;
import io.weft.nm.instance.Instance;
import io.weft.nm.instance.Instances;
import io.weft.nm.jvm.ThreadDump;
import io.weft.nm.launch.ContainerExec;
import io.weft.nm.launch.ContainerProcess;
import io.weft.nm.launch.ExecSession;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.IoErrors;

/** Passes users' requests on to the node's containers. The node takes a thread dump itself. */
final class ContainerRequests {
  private final PerUserWorkers threadDumpWorkers;
  private final NetClient supervisors;
  private final WorkerExecutor workers;
  private final NodeFolder folder;
  private final NodeAgent agent;
  private final Instances instances;

  ContainerRequests(
      Vertx vertx,
      WorkerExecutor workers,
      NodeFolder folder,
      NodeAgent agent,
      Instances instances) {
    this.supervisors = vertx.createNetClient();
    this.workers = workers;
    this.folder = folder;
    this.threadDumpWorkers = new PerUserWorkers(vertx, "weft-thread-dumps", 2);
    this.agent = agent;
    this.instances = instances;
  }

  /** Running the result cancels the request. */
  Runnable handle(ContainerId id, InstanceRequest request, Instance.ReplyHandler replies) {
    if (!(request instanceof InstanceRequest.Threads)) {
      return instances
          .find(id)
          .orElseThrow(() -> Refusal.unavailable(id + " has ended"))
          .request(request, replies);
    }
    ContainerProcess process = requireProcess(id);
    threadDumpWorkers
        .call(
            process.owner().user(),
            () -> ThreadDump.of(id, process.members(), process.owner().account()))
        .map(InstanceReply::of)
        .otherwise(cause -> InstanceReply.of(IoErrors.asRefusal(cause)))
        .onSuccess(replies::onReply);
    return () -> {};
  }

  /** Prepares a session inside a container. Each failure is a {@link Refusal}. */
  Future<ExecSession> openSession(ContainerId id) {
    requireProcess(id);
    ContainerExec exec = new ContainerExec(supervisors, workers, folder.stateDir(id));
    return exec.openSession()
        .recover(
            cause ->
                workers
                    .executeBlocking(exec::isOffered, false)
                    .compose(offered -> Future.failedFuture(whyNoSession(id, offered, cause))));
  }

  private static Refusal whyNoSession(ContainerId id, boolean offered, Throwable cause) {
    return new Refusal(
        Refusal.Kind.CONFLICT,
        offered
            ? id + " takes no command, and may just have ended: " + IoErrors.describe(cause)
            : id
                + " takes no commands, since Weft 0.1.0 started it or its disk was full; restart it");
  }

  private ContainerProcess requireProcess(ContainerId id) {
    HostedContainer container = agent.containers().get(id);
    if (!(container instanceof ContainerDriver driver)) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          id + (container == null ? " is not running" : " has no process of its own"));
    }
    return driver.requireRunning();
  }
}
