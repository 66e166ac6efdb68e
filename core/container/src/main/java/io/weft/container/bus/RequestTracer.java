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
 * Tells {@link OpenRequests} of each request, on the bus and over HTTP. No other hook of Vert.x
 * sees both.
 */
final class RequestTracer implements VertxTracer<OpenRequests.Ticket, Object> {
  private final Supplier<OpenRequests> open;

  RequestTracer(Supplier<OpenRequests> open) {
    this.open = open;
  }

  @Override
  public <R> OpenRequests.@Nullable Ticket receiveRequest(
      Context context,
      SpanKind kind,
      TracingPolicy policy,
      R request,
      String operation,
      Iterable<Map.Entry<String, String>> headers,
      TagExtractor<R> tags) {
    boolean needsNoWait =
        request instanceof Message<?> message
            && (message.replyAddress() == null
                || message.address().startsWith(BusAddresses.DIRECT));
    return needsNoWait ? null : open.get().take();
  }

  @Override
  public <R> void sendResponse(
      Context context,
      R response,
      OpenRequests.@Nullable Ticket ticket,
      @Nullable Throwable failure,
      TagExtractor<R> tags) {
    if (ticket != null) {
      ticket.answer();
    }
  }
}
