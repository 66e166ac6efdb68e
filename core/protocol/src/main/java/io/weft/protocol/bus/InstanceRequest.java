package io.weft.protocol.bus;

import io.weft.protocol.Tagged;

/** What a user wants of a running container. It goes from the API to the container's node. */
@Tagged
public sealed interface InstanceRequest {
  int MAX_BODY_BYTES = 512 * 1024;

  /**
   * With {@code json}, the body is parsed and sent as a {@code JsonObject} or {@code JsonArray}.
   */
  record Request(String address, String body, boolean json, long timeoutMillis)
      implements InstanceRequest {}

  record Publish(String address, String body, boolean json) implements InstanceRequest {}

  /** Answered once when listening has begun, and then for each message. */
  record Listen(String address) implements InstanceRequest {}

  record Threads() implements InstanceRequest {}
}
