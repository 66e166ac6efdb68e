package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.engine.query.ContainerLocation;
import io.weft.protocol.exec.ExecSocket;
import io.weft.rm.blobs.BlobStore;
import io.weft.rm.state.ReplicatedState;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens sessions inside containers, for those who may manage their apps. */
public final class ExecService {

  /** Each session has a process on the node, which the container's limits do not cover. */
  static final int MAX_PER_CONTAINER = 16;

  static final int MAX_PER_USER = 64;

  private static final Duration RETRY_AFTER = Duration.ofSeconds(5);

  /** An open connection to a container. The caller must close it. */
  public record Session(AppId app, ContainerId container, ExecSocket node) {}

  private final Map<String, Integer> openByUser = new HashMap<>();
  private final Map<ContainerId, Integer> openByContainer = new HashMap<>();
  private final ReplicatedState state;
  private final NodeClient nodes;
  private final BlobStore blobs;

  ExecService(ReplicatedState state, NodeClient nodes, BlobStore blobs) {
    this.state = state;
    this.nodes = nodes;
    this.blobs = blobs;
  }

  /**
   * Connects to a container.
   *
   * @param name the container's id or task, or null if the app runs only one container
   */
  public Future<Session> open(AppRequest app, @Nullable String name) {
    return state
        .read(reports -> ExecTargets.find(reports.state(), app.authorize(reports.state()), name))
        .compose(
            targets ->
                targets.only() == null
                    ? blobs.inBulk(() -> targets.ambiguity(blobs)).compose(Future::failedFuture)
                    : connect(app.caller().user(), targets.app(), targets.only()));
  }

  private Future<Session> connect(String user, AppId app, ContainerLocation location) {
    ContainerId container = location.container();
    admit(user, container);
    Future<ExecSocket> connected = nodes.openSession(location);
    connected.compose(ExecSocket::closed).onComplete(over -> count(user, container, -1));
    return connected.map(node -> new Session(app, container, node));
  }

  private synchronized void admit(String user, ContainerId container) {
    if (openByContainer.getOrDefault(container, 0) >= MAX_PER_CONTAINER) {
      throw Refusal.throttled(
          container + " has " + MAX_PER_CONTAINER + " open sessions, which is the limit",
          RETRY_AFTER);
    }
    if (openByUser.getOrDefault(user, 0) >= MAX_PER_USER) {
      throw Refusal.throttled(
          user + " has " + MAX_PER_USER + " open sessions, which is the limit", RETRY_AFTER);
    }
    count(user, container, 1);
  }

  private synchronized void count(String user, ContainerId container, int change) {
    openByUser.merge(user, change, Integer::sum);
    openByUser.remove(user, 0);
    openByContainer.merge(container, change, Integer::sum);
    openByContainer.remove(container, 0);
  }
}
