package io.weft.proxy;

import io.vertx.core.Context;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.protocol.proxy.ProxyStatus;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The proxy's end of the link to its NodeManager: updates come in, and reports go out. */
final class ProxySession implements NodeLink.Listener {
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private final NodeLink link;
  private final Proxy proxy;

  /** Whether the present session has brought a whole table. */
  private boolean subscribed;

  private boolean online;
  private @Nullable ProxyStatus sent;

  ProxySession(Context context, Path socket, InetAddress host) {
    link = new NodeLink(context, socket);
    proxy =
        new Proxy(
            context,
            host,
            Limits.forHeap(Runtime.getRuntime().maxMemory()),
            this::report,
            traffic -> link.send(new ToNode.ProxyMeasured(traffic)));
    link.open(this);
  }

  /** Begins a graceful stop. Any thread may call this. */
  void stop() {
    link.context().runOnContext(now -> proxy.stop(() -> stopped.complete(null)));
  }

  CompletableFuture<Void> stopped() {
    return stopped;
  }

  @Override
  public void connected() {
    link.send(new ToNode.Deployed());
  }

  @Override
  public void receive(ToContainer message) {
    if (message instanceof ToContainer.Ping) {
      link.send(new ToNode.Pong());
    } else if (message instanceof ToContainer.Stop) {
      stop();
    } else if (message instanceof ToContainer.Online session) {
      online = true;
      subscribed = false;
      link.send(new ToNode.Resumed(session.session()));
      link.send(new ToNode.FromProxy(ProxyStatus.SUBSCRIBE));
      proxy.traffic().sessionBegan();
    } else if (message instanceof ToContainer.Offline) {
      online = false;
      proxy.traffic().sessionEnded();
      subscribed = false;
    } else if (message instanceof ToContainer.UpdateProxy change
        && online
        && (subscribed || change.update().whole())) {
      subscribed = true;
      sent = null;
      proxy.apply(change.update());
    }
  }

  private void report(ProxyStatus status) {
    if (subscribed && !status.equals(sent)) {
      sent = status;
      link.send(new ToNode.FromProxy(status));
    }
  }
}
