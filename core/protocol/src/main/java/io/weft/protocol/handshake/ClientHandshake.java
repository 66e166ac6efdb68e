package io.weft.protocol.handshake;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The client's part of a {@link KeyHandshake}. It stands first in a connection's pipeline. To the
 * rest of the pipeline, the connection is made only once the server has proved the secret.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the connection.
final class ClientHandshake extends ByteToMessageDecoder {
  private final byte[] challenge = new byte[KeyHandshake.CHALLENGE_BYTES];
  private final KeyHandshake handshake;
  private final String audience;
  private final ChannelPromise connected;
  private byte @Nullable [] response;

  ClientHandshake(KeyHandshake handshake, String audience, ChannelPromise connected) {
    this.handshake = handshake;
    this.audience = audience;
    this.connected = connected;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    Future<?> deadline =
        context
            .executor()
            .schedule(
                () -> exceptionCaught(context, new SocketTimeoutException("no handshake in time")),
                KeyHandshake.TIMEOUT_MILLIS,
                TimeUnit.MILLISECONDS);
    connected.addListener(done -> deadline.cancel(false));
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    connected.tryFailure(new ClosedChannelException());
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    connected.tryFailure(cause);
    context.close();
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
      throws IOException {
    if (response == null && in.readableBytes() >= challenge.length) {
      in.readBytes(challenge);
      response = handshake.respond(challenge, audience);
      context.writeAndFlush(Unpooled.wrappedBuffer(response), context.voidPromise());
    } else if (response != null && in.readableBytes() >= KeyHandshake.PROOF_BYTES) {
      byte[] verdict = new byte[KeyHandshake.PROOF_BYTES];
      in.readBytes(verdict);
      handshake.checkVerdict(challenge, response, audience, verdict);
      context.pipeline().remove(this);
      connected.trySuccess();
      context.fireChannelActive();
    }
  }
}
