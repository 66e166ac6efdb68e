package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The idle HTTP/1.1 connections to one instance, with the latest first. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if a close failed.
final class Http1Pool {
  private static final int MAX_IDLE = 1024;

  private final Deque<InstanceHandler> idle = new ArrayDeque<>();
  private final Instance instance;

  Http1Pool(Instance instance) {
    this.instance = instance;
  }

  @Nullable InstanceHandler takeIdle() {
    long now = System.nanoTime();
    for (InstanceHandler next = idle.pollFirst(); next != null; next = idle.pollFirst()) {
      if (next.isReusable() && instance.keeps(next.idleSince(), now)) {
        return next;
      }
      next.channel().close();
    }
    return null;
  }

  Future<Channel> open() {
    Promise<Channel> result = instance.loop().newPromise();
    ChannelFuture connected = instance.connect(InstanceHandler::addToConnection);
    connected.addListener(
        done -> {
          if (done.isSuccess()) {
            result.setSuccess(connected.channel());
          } else {
            result.setFailure(done.cause());
          }
        });
    return result;
  }

  void giveBack(InstanceHandler connection) {
    if (connection.isReusable() && !instance.hasLeft() && idle.size() < MAX_IDLE) {
      // An idle connection is read, so that its close is noticed.
      connection.channel().config().setAutoRead(true);
      idle.addFirst(connection);
    } else {
      connection.channel().close();
    }
  }

  void closeIdle(long now) {
    while (!idle.isEmpty() && !instance.keeps(idle.getLast().idleSince(), now)) {
      idle.removeLast().channel().close();
    }
  }
}
