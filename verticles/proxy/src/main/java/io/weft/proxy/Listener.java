package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One port of the proxy. It sets up each new connection for what the port's routes expect. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if a close failed.
final class Listener {
  private final InetSocketAddress address;
  private final Sockets sockets;
  private final Connections connections;
  private final Runnable onChange;
  private RouteTable routes;
  private @Nullable Channel socket;
  private @Nullable String failure;
  private boolean tried;

  Listener(
      InetSocketAddress address,
      RouteTable routes,
      Sockets sockets,
      Connections connections,
      Runnable onChange) {
    this.address = address;
    this.routes = routes;
    this.sockets = sockets;
    this.connections = connections;
    this.onChange = onChange;
  }

  InetSocketAddress address() {
    return address;
  }

  RouteTable routes() {
    return routes;
  }

  boolean hasTried() {
    return tried;
  }

  Optional<String> problem() {
    return Optional.ofNullable(failure).or(routes::problem);
  }

  /** Tries to open the port, unless it is open. */
  void open() {
    if (socket == null) {
      ChannelFuture bound = sockets.listen(address, this::accept);
      socket = bound.channel();
      bound.addListener(done -> onBound(done.cause()));
    }
  }

  void serve(RouteTable next) {
    if (next.isTcp() != routes.isTcp() || next.hasTls() != routes.hasTls()) {
      connections.shutDown(this);
    }
    routes = next;
  }

  /** Closes the port. Open requests and TCP connections go on. */
  void close() {
    if (socket != null) {
      socket.close();
    }
    connections.shutDown(this);
  }

  private void onBound(@Nullable Throwable cause) {
    String before = failure;
    failure = null;
    if (cause != null) {
      socket = null;
      failure =
          "cannot listen on " + NetUtil.toSocketAddressString(address) + ": " + cause.getMessage();
    }
    if (!tried || !Objects.equals(before, failure)) {
      tried = true;
      onChange.run();
    }
  }

  private void accept(Channel channel) {
    RouteTable present = routes;
    if ((present.hasTls() && !present.hasCertificate()) || !connections.makeRoom(this)) {
      channel.close();
      return;
    }
    ClientConnection connection = new ClientConnection(channel, this, connections);
    channel.pipeline().addLast(connection);
    if (present.hasTls()) {
      channel.pipeline().addLast(present.newTlsHandler());
      if (!present.isTcp()) {
        channel.pipeline().addLast(new CloseWithTls());
      }
    }
    channel
        .pipeline()
        .addLast(present.isTcp() ? new TcpHandler(connection) : new HttpDetector(connection));
  }

  /** An HTTP client that ends TLS has left, and may wait for the proxy to end it too. */
  private static final class CloseWithTls extends ChannelInboundHandlerAdapter {
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (event instanceof SslCloseCompletionEvent) {
        context.close();
      } else {
        context.fireUserEventTriggered(event);
      }
    }
  }
}
