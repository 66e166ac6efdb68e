package io.weft.nm;

import io.vertx.core.Vertx;
import io.weft.agent.NodeAgent;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.nm.files.PerUserWorkers;
import io.weft.nm.instance.Instance;
import io.weft.nm.instance.Instances;
import io.weft.nm.jvm.ThreadDump;
import io.weft.nm.launch.ContainerProcess;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.document.IoErrors;

/** Passes users' requests on to the node's containers. The node takes a thread dump itself. */
final class ContainerRequests {
  private final PerUserWorkers threadDumpWorkers;
  private final NodeAgent agent;
  private final Instances instances;

  ContainerRequests(Vertx vertx, NodeAgent agent, Instances instances) {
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
    if (!(agent.containers().get(id) instanceof ContainerDriver container)) {
      throw new Refusal(Refusal.Kind.CONFLICT, id + " has no process of its own");
    }
    ContainerProcess process = container.requireRunning();
    threadDumpWorkers
        .call(
            process.owner().user(),
            () -> ThreadDump.of(id, process.members(), process.owner().account()))
        .map(InstanceReply::of)
        .otherwise(cause -> InstanceReply.of(IoErrors.asRefusal(cause)))
        .onSuccess(replies::onReply);
    return () -> {};
  }
}
