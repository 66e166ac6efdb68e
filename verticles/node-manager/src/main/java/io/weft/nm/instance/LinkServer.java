package io.weft.nm.instance;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetSocket;
import io.weft.agent.Uplink;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.cluster.host.DiskTask;
import io.weft.cluster.http.RateLimiter;
import io.weft.container.link.Boot;
import io.weft.container.link.LinkFaultLog;
import io.weft.container.link.LinkSocket;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.container.link.UnsentBytes;
import io.weft.nm.launch.UnixSockets;
import io.weft.nm.users.Account;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.session.NodeEvent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The node's end of one verticle's link. Whoever can reach the socket in a container directory
 * counts as that container.
 */
final class LinkServer {
  private static final Logger LOG = LoggerFactory.getLogger(LinkServer.class);
  private static final int MAX_OPEN_REQUESTS = 1000;

  /** The limit is low, because the node buffers megabytes for a listener that does not read. */
  private static final int MAX_LISTENERS = 16;

  /** A verticle reports its traffic once a second. What comes much faster is dropped. */
  private final RateLimiter trafficReports = new RateLimiter(2, 10);

  private final Map<Long, Instance.ReplyHandler> openRequests = new HashMap<>();
  private final Set<Long> listeners = new HashSet<>();
  private final ContainerId id;
  private final boolean isProxy;
  private final Uplink uplink;
  private final UnsentBytes unsent;
  private final Consumer<ToNode> statusHandler;
  private final NetServer server;
  private final LinkFaultLog faults;
  private @Nullable LinkSocket<ToContainer> socket;

  /**
   * Sends to one session only, so that a new call cannot overtake the calls that are being
   * repeated.
   */
  private Consumer<NodeEvent> relay = event -> {};

  private long session;
  private long lastRequest;

  LinkServer(
      Vertx vertx,
      ContainerId id,
      boolean isProxy,
      Uplink uplink,
      UnsentBytes unsent,
      Consumer<ToNode> statusHandler) {
    this.unsent = unsent;
    this.id = id;
    this.isProxy = isProxy;
    this.uplink = uplink;
    this.faults = new LinkFaultLog(reason -> LOG.warn("the link of {} has closed: {}", id, reason));
    this.statusHandler = statusHandler;
    this.server = vertx.createNetServer().connectHandler(this::accept);
  }

  /** Only the container's own user can connect. */
  Future<Void> listen(Path folder, @Nullable Account account, WorkerExecutor workers) {
    Path file = folder.resolve(Boot.SOCKET);
    DiskTask handOver = () -> requireNonNull(account).giveFile(file, "rw-------");
    return workers
        .executeBlocking(() -> Files.deleteIfExists(file), false)
        .compose(cleared -> UnixSockets.at(folder, Boot.SOCKET, workers, server::listen))
        .compose(bound -> account == null ? Future.succeededFuture() : handOver.runOn(workers));
  }

  /** Returns whether the container is connected. */
  boolean send(ToContainer message) {
    if (socket != null) {
      socket.send(message);
    }
    return socket != null;
  }

  void sessionChanged() {
    relay = event -> {};
    session++;
    send(uplink.isOnline() ? new ToContainer.Online(session) : new ToContainer.Offline());
  }

  /** Returns the action that closes the request. */
  Runnable request(InstanceRequest request, Instance.ReplyHandler replies) {
    long number = ++lastRequest;
    boolean listens = request instanceof InstanceRequest.Listen;
    if (listens && listeners.size() >= MAX_LISTENERS) {
      throw new Refusal(
          Refusal.Kind.CONFLICT, id + " has the limit of " + MAX_LISTENERS + " listeners");
    }
    if (openRequests.size() >= MAX_OPEN_REQUESTS
        || !send(new ToContainer.UserRequest(number, request))) {
      throw Refusal.unavailable(id + " takes no request just now");
    }
    openRequests.put(number, replies);
    if (listens) {
      listeners.add(number);
    }
    return () -> {
      openRequests.remove(number);
      listeners.remove(number);
      send(new ToContainer.CancelRequest(number));
    };
  }

  void close() {
    disconnect();
    server.close();
  }

  private void accept(NetSocket connection) {
    disconnect();
    LinkSocket<ToContainer> fresh = new LinkSocket<>(connection, ToContainer.class, faults, unsent);
    socket = fresh;
    fresh.receive(
        ToNode.class,
        this::receive,
        () -> {
          if (fresh.equals(socket)) {
            disconnect();
          }
        });
    sessionChanged();
  }

  private void receive(ToNode message) {
    if (message instanceof ToNode.Resumed resumed && resumed.session() == session) {
      relay = uplink.currentSession();
    } else if (message instanceof ToNode.Announce announce) {
      relay.accept(new NodeEvent.Announced(id, announce.routes(), announce.interest()));
    } else if (message instanceof ToNode.Call call) {
      relay.accept(new NodeEvent.DataCalled(id, call.request()));
    } else if (message instanceof ToNode.FromMaster call) {
      relay.accept(new NodeEvent.FromMaster(id, call.number(), call.call()));
    } else if (message instanceof ToNode.FromProxy report) {
      relayIfProxy(new NodeEvent.FromProxy(id, report.status()));
    } else if (message instanceof ToNode.ProxyMeasured report) {
      relayIfProxy(new NodeEvent.ProxyMeasured(id, report.traffic()));
    } else if (message instanceof ToNode.BusMeasured report) {
      if (trafficReports.acquire("", System.nanoTime()).isZero()) {
        relay.accept(new NodeEvent.BusMeasured(id, report.traffic()));
      }
    } else if (message instanceof ToNode.Reply reply) {
      Optional.ofNullable(openRequests.get(reply.inquiry()))
          .ifPresent(each -> each.onReply(reply.finding()));
    } else {
      statusHandler.accept(message);
    }
  }

  private void relayIfProxy(NodeEvent event) {
    if (isProxy) {
      relay.accept(event);
    }
  }

  private void disconnect() {
    LinkSocket<ToContainer> old = socket;
    socket = null;
    if (old != null) {
      old.close();
    }
    List.copyOf(openRequests.values()).forEach(Instance.ReplyHandler::onLost);
    openRequests.clear();
  }
}
