package io.weft.protocol.handshake;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.util.concurrent.Future;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The server's part of a {@link KeyHandshake}. It stands first in a connection's pipeline, lets no
 * byte pass until the client has proved the secret, and then removes itself.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the connection.
public final class ServerHandshake extends ByteToMessageDecoder {
  private final byte[] challenge = KeyHandshake.challenge();
  private final KeyHandshake handshake;
  private final Collection<String> audiences;
  private final UnprovenConnections unproven;
  private final Consumer<String> onProved;
  private Runnable onEnd = () -> {};
  private boolean refused;

  /**
   * {@code onProved} gets the one of the {@code audiences} that the client meant, before anything
   * more is read from the connection.
   */
  public ServerHandshake(
      KeyHandshake handshake,
      Collection<String> audiences,
      UnprovenConnections unproven,
      Consumer<String> onProved) {
    this.handshake = handshake;
    this.audiences = audiences;
    this.unproven = unproven;
    this.onProved = onProved;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    UnprovenConnections.Place place = unproven.add(context.channel());
    Future<?> deadline =
        context
            .executor()
            .schedule(() -> context.close(), KeyHandshake.TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
    onEnd =
        () -> {
          place.leave();
          deadline.cancel(false);
        };
    context.writeAndFlush(Unpooled.wrappedBuffer(challenge), context.voidPromise());
    context.fireChannelActive();
  }

  /** A stranger's broken connection is no news, and must not fill the log. */
  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    if (refused) {
      in.skipBytes(in.readableBytes());
    } else if (in.readableBytes() >= KeyHandshake.RESPONSE_BYTES) {
      byte[] response = new byte[KeyHandshake.RESPONSE_BYTES];
      in.readBytes(response);
      String audience =
          audiences.stream()
              .filter(each -> handshake.accepts(challenge, response, each))
              .findFirst()
              .orElse(null);
      if (audience == null) {
        refused = true;
        context
            .writeAndFlush(Unpooled.wrappedBuffer(new byte[KeyHandshake.PROOF_BYTES]))
            .addListener(ChannelFutureListener.CLOSE);
      } else {
        context.writeAndFlush(
            Unpooled.wrappedBuffer(handshake.verdict(challenge, response, audience)));
        onProved.accept(audience);
        context.pipeline().remove(this);
      }
    }
  }

  @Override
  protected void handlerRemoved0(ChannelHandlerContext context) {
    onEnd.run();
  }
}
