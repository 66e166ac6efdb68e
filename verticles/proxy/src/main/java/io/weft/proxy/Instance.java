package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.weft.api.ContainerId;
import io.weft.protocol.proxy.Backend;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One port of one instance: what is open to it, and whether it takes connections. */
final class Instance {

  private static final long PASS_OVER_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** Tunnels do not end by themselves, so they hold up a leaving instance only this long. */
  private static final long TUNNEL_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final ContainerId id;
  private final InetSocketAddress address;
  private final Meter meter;
  private final Sockets sockets;
  private final long keepNanos;
  private final Http1Pool http1 = new Http1Pool(this);
  private final Http2Pool http2 = new Http2Pool(this);
  private int requests;
  private int tunnels;
  private boolean failing;
  private long failedAt;
  private @Nullable Runnable onDrained;
  private long leftAt;

  Instance(Backend backend, int port, Meter meter, Sockets sockets, Limits limits) {
    this.keepNanos = limits.keep().toNanos();
    this.id = backend.id();
    this.meter = meter;
    this.sockets = sockets;
    String host = backend.endpoint().host();
    InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
    this.address =
        literal == null
            ? InetSocketAddress.createUnresolved(host, port)
            : new InetSocketAddress(literal, port);
  }

  ContainerId id() {
    return id;
  }

  /** The instances of one version of a service share a meter. */
  Meter meter() {
    return meter;
  }

  Http1Pool http1() {
    return http1;
  }

  Http2Pool http2() {
    return http2;
  }

  EventLoop loop() {
    return sockets.loop();
  }

  /** The open requests and tunnels, or more than any such number while it is passed over. */
  long load(long now) {
    boolean passedOver = failing && now - failedAt < PASS_OVER_NANOS;
    return (passedOver ? (long) Integer.MAX_VALUE : 0L) + requests + tunnels;
  }

  /** Opens a connection, and notes how that went before the caller hears of it. */
  ChannelFuture connect(Consumer<Channel> setUp) {
    // While this connection finds out whether a failing instance is back, others keep away.
    failedAt = System.nanoTime();
    return sockets
        .connect(address, setUp)
        .addListener(
            done -> {
              failing = !done.isSuccess();
              failedAt = System.nanoTime();
            });
  }

  void requestBegan(long now) {
    requests++;
    meter.begin(now);
  }

  void requestEnded() {
    requests--;
    meter.end(System.nanoTime());
    checkDrained();
  }

  void tunnelBegan() {
    tunnels++;
    meter.begin(System.nanoTime());
  }

  void tunnelEnded() {
    tunnels--;
    meter.end(System.nanoTime());
    checkDrained();
  }

  /** Takes the instance out of use. {@code whenDrained} runs when the last thing open has ended. */
  void leave(Runnable whenDrained) {
    onDrained = whenDrained;
    leftAt = System.nanoTime();
    closeIdleConnections(leftAt);
  }

  boolean hasLeft() {
    return onDrained != null;
  }

  boolean isBusy(long now) {
    return requests > 0 || (tunnels > 0 && now - leftAt < TUNNEL_GRACE_NANOS);
  }

  /** Whether a connection that has been idle since then may carry another request. */
  boolean keeps(long idleSince, long now) {
    return !hasLeft() && now - idleSince < keepNanos;
  }

  void closeIdleConnections(long now) {
    http1.closeIdle(now);
    http2.closeIdle(now);
  }

  private void checkDrained() {
    if (onDrained != null && !isBusy(System.nanoTime())) {
      onDrained.run();
    }
  }
}
