package io.weft.sdk.internal;

import io.vertx.core.Future;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.Headers;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.sdk.internal.ApiTransport.Kind;
import java.util.function.BooleanSupplier;

/** The API's calls for reading what containers print. */
public final class LogCalls {
  /** One of a container's two logs. */
  public record Log(AppId app, ContainerId container, LogStream stream) {
    private String path() {
      return "/apps/" + app + "/containers/" + container + "/logs/" + stream;
    }
  }

  /** A chunk, which begins later than {@code wantedOffset} if the log has been rotated. */
  public record Reply(long wantedOffset, LogChunk chunk) {}

  private final ApiTransport transport;
  private final ApiCalls calls;

  LogCalls(ApiTransport transport, ApiCalls calls) {
    this.transport = transport;
    this.calls = calls;
  }

  /**
   * Reads at most {@code limit} bytes of a log. An {@code attached} reader thereby confirms that it
   * has everything before the offset.
   */
  public Future<Reply> read(Log log, long offset, int limit, boolean attached) {
    return transport.exchange(
        Kind.PLAIN,
        HttpMethod.GET,
        log.path() + "?offset=" + offset + "&limit=" + limit + "&reader=" + attached,
        HttpClientRequest::send,
        reply -> chunkIn(reply).map(chunk -> new Reply(offset, chunk)));
  }

  /** Reads the first {@code limit} bytes of a log's last lines. */
  public Future<Reply> tail(Log log, long lines, int limit) {
    return transport.exchange(
        Kind.PLAIN,
        HttpMethod.GET,
        log.path() + "?tail=" + lines + "&limit=" + limit,
        HttpClientRequest::send,
        reply -> chunkIn(reply).map(chunk -> new Reply(startOfTail(reply), chunk)));
  }

  private static long startOfTail(HttpClientResponse reply) {
    String start = reply.getHeader(Headers.LOG_TAIL);
    if (start == null) {
      throw Refusal.invalid("the cluster's release cannot read a log's last lines; upgrade it");
    }
    return Long.parseLong(start);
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
