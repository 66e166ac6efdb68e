package io.weft.protocol.alerts;

import io.vertx.core.Future;

/** Posts to webhooks, without blocking its caller. */
public interface AlertSender {
  /** The result never fails, and comes within {@link Post#TIMEOUT}, on any thread. */
  Future<PostResult> post(Post post);
}
