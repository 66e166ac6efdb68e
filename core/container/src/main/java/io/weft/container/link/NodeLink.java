package io.weft.container.link;

import io.vertx.core.Context;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.SocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A container's connection to its NodeManager. The link reconnects for as long as the JVM lives.
 */
public final class NodeLink {
  private static final long RECONNECT_MILLIS = 250;

  /** Receives what happens on the link. Every call is on the link's context. */
  public interface Listener {
    void connected();

    /** A lost connection arrives as {@link ToContainer.Offline}. */
    void receive(ToContainer message);
  }

  private final LinkFaultLog faults =
      new LinkFaultLog(
          reason -> System.err.println("weft: the link to the NodeManager has closed: " + reason));
  private final Context context;
  private final SocketAddress address;
  private @Nullable LinkSocket<ToNode> socket;

  public NodeLink(Context context, Path socketFile) {
    this.context = context;
    this.address = SocketAddress.domainSocketAddress(socketFile.toString());
  }

  public Context context() {
    return context;
  }

  public void open(Listener listener) {
    context.runOnContext(now -> connect(context.owner().createNetClient(), listener));
  }

  /** Sends a message, or drops it if there is no connection. Call this on the link's context. */
  public void send(ToNode message) {
    if (socket != null) {
      socket.send(message);
    }
  }

  private void connect(NetClient client, Listener listener) {
    Runnable again =
        () -> context.owner().setTimer(RECONNECT_MILLIS, due -> connect(client, listener));
    client
        .connect(address)
        .onFailure(nodeManagerIsDown -> again.run())
        .onSuccess(
            fresh -> {
              socket = new LinkSocket<>(fresh, ToNode.class, faults);
              socket.receive(
                  ToContainer.class,
                  listener::receive,
                  () -> {
                    socket = null;
                    listener.receive(new ToContainer.Offline());
                    again.run();
                  });
              listener.connected();
            });
  }
}
