package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.protocol.Headers;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.sdk.internal.ApiTransport.Kind;
import java.util.function.BooleanSupplier;

/** The API's calls for reading what containers print. */
public final class LogCalls {
  private final ApiTransport transport;
  private final ApiCalls calls;

  LogCalls(ApiTransport transport, ApiCalls calls) {
    this.transport = transport;
    this.calls = calls;
  }

  /**
   * Reads one chunk of a log. An {@code attached} reader thereby confirms that it has everything
   * before the offset.
   */
  public Future<LogChunk> read(
      AppId app, ContainerId container, LogStream stream, long offset, boolean attached) {
    return transport.exchange(
        Kind.PLAIN,
        HttpMethod.GET,
        "/apps/%s/containers/%s/logs/%s?offset=%s&limit=%s&reader=%s"
            .formatted(app, container, stream, offset, LogChunk.MAX_BYTES, attached),
        HttpClientRequest::send,
        LogCalls::chunkIn);
  }

  /** Makes the app's tasks wait for this reader, for as long as {@code wanted} is true. */
  public Future<Void> attach(String app, BooleanSupplier wanted) {
    return calls.lines(
        Kind.STREAM, ApiClient.appPath(app) + "/reader", blank -> wanted.getAsBoolean());
  }

  /** Reads a ResourceManager's or a node's reply to a request for a log. */
  public static Future<LogChunk> chunkIn(HttpClientResponse reply) {
    return reply
        .body()
        .map(
            body ->
                new LogChunk(
                    Long.parseLong(reply.getHeader(Headers.LOG_OFFSET)),
                    Long.parseLong(reply.getHeader(Headers.LOG_LENGTH)),
                    body.getBytes()));
  }
}
