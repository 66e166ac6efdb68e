package io.weft.protocol.bus;

import io.weft.protocol.Tagged;

/**
 * A user's request to a running container, such as to send a message on its app bus. The request
 * goes from the HTTP API to the container's node.
 */
@Tagged
public sealed interface InstanceRequest {
  int MAX_BODY_BYTES = 512 * 1024;

  /**
   * Sends a message and waits for the reply. With {@code json}, the body is parsed and sent as a
   * {@code JsonObject} or {@code JsonArray}.
   */
  record Request(String address, String body, boolean json, long timeoutMillis)
      implements InstanceRequest {}

  record Publish(String address, String body, boolean json) implements InstanceRequest {}

  /**
   * Copies the messages to an address. One reply comes when listening has begun, and then one for
   * each message.
   */
  record Listen(String address) implements InstanceRequest {}

  /** Asks for a thread dump. */
  record Threads() implements InstanceRequest {}
}
