package io.weft.protocol.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;

/** What Netty's channels lack. */
public final class Channels {

  private Channels() {}

  /** Closes beneath TLS, HTTP and a WebSocket, which would all wait for the peer to read. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if it failed.
  public static void abort(Channel channel) {
    ChannelHandlerContext first = channel.pipeline().firstContext();
    if (first != null) {
      first.close();
    }
  }
}
