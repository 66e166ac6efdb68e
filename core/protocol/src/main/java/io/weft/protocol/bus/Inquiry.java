package io.weft.protocol.bus;

import io.weft.protocol.Tagged;

/** What a user wants of a running container. It goes from the API to the container's node. */
@Tagged
public sealed interface Inquiry {
  int MAX_BODY_BYTES = 512 * 1024;

  /**
   * With {@code json}, the body is parsed and sent as a {@code JsonObject} or {@code JsonArray}.
   */
  record Request(String address, String body, boolean json, long timeoutMillis)
      implements Inquiry {}

  record Publish(String address, String body, boolean json) implements Inquiry {}

  /** Answered once when listening has begun, and then for each message. */
  record Listen(String address) implements Inquiry {}

  record Threads() implements Inquiry {}
}
