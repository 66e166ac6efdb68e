package io.weft.container.bus;

import io.vertx.core.Context;
import io.vertx.core.eventbus.Message;
import io.vertx.core.spi.tracing.SpanKind;
import io.vertx.core.spi.tracing.TagExtractor;
import io.vertx.core.spi.tracing.VertxTracer;
import io.vertx.core.tracing.TracingPolicy;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts HTTP requests as open, so that a stop waits for them too. Vert.x lists its servers
 * nowhere.
 */
final class HttpRequestTracer implements VertxTracer<Object, Object> {
  private final Supplier<OpenRequests> open;

  HttpRequestTracer(Supplier<OpenRequests> open) {
    this.open = open;
  }

  @Override
  public <R> @Nullable Object receiveRequest(
      Context context,
      SpanKind kind,
      TracingPolicy policy,
      R request,
      String operation,
      Iterable<Map.Entry<String, String>> headers,
      TagExtractor<R> tags) {
    if (request instanceof Message) {
      return null;
    }
    Object ticket = new Object();
    open.get().taken(ticket);
    return ticket;
  }

  @Override
  public <R> void sendResponse(
      Context context,
      R response,
      @Nullable Object ticket,
      @Nullable Throwable failure,
      TagExtractor<R> tags) {
    if (ticket != null) {
      open.get().answered(ticket);
    }
  }
}
