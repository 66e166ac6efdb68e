package io.weft.nm;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.Refusal;
import io.weft.nm.instance.Instance;
import io.weft.protocol.Codec;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;

/**
 * Streams the replies to one {@link InstanceRequest} as lines of JSON. Only a request to listen
 * gets more than one reply.
 */
final class InstanceReplyStream implements Instance.ReplyHandler {
  /** Blank lines let a client tell a quiet address from a lost node. */
  private static final long KEEP_ALIVE_MILLIS = 3000;

  private static final int MAX_UNSENT_BYTES = 8 << 20;

  private final HttpServerResponse response;
  private final boolean listens;

  InstanceReplyStream(Vertx vertx, HttpServerResponse response, InstanceRequest request) {
    this.response = response.setChunked(true).setWriteQueueMaxSize(MAX_UNSENT_BYTES);
    this.listens = request instanceof InstanceRequest.Listen;
    keepAlive(vertx);
  }

  @Override
  public void onReply(InstanceReply reply) {
    if (isOver()) {
      return;
    }
    InstanceReply sent =
        response.writeQueueFull()
            ? InstanceReply.of(Refusal.failed("the messages come faster than they are read"))
            : reply;
    Buffer line = Buffer.buffer(Codec.encode(sent)).appendString("\n");
    if (listens && sent.problem() == null) {
      response.write(line);
    } else {
      response.end(line);
    }
  }

  /** A listener may simply begin again, but a message must not be sent twice. */
  @Override
  public void onLost() {
    onReply(
        InstanceReply.of(
            listens
                ? Refusal.unavailable("the instance that listened has ended")
                : Refusal.failed("the instance that sent the message has ended meanwhile")));
  }

  private void keepAlive(Vertx vertx) {
    vertx.setTimer(
        KEEP_ALIVE_MILLIS,
        due -> {
          if (!isOver()) {
            response.write("\n");
            keepAlive(vertx);
          }
        });
  }

  private boolean isOver() {
    return response.ended() || response.closed();
  }
}
