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
 * sees both. It also tells the {@link BusMeter} of users' messages. Vert.x leaves tracing policies
 * to the tracer, and this one ignores them.
 */
final class RequestTracer implements VertxTracer<RequestTracer.Trace, Object> {
  /** What Vert.x hands back when a request has been answered, or a message has been handled. */
  record Trace(OpenRequests.@Nullable Ticket ticket, BusMeter.@Nullable Request measured) {}

  private static final Trace ONE_WAY = new Trace(null, null);

  private final Supplier<OpenRequests> open;
  private final BusMeter meter;

  RequestTracer(Supplier<OpenRequests> open, BusMeter meter) {
    this.open = open;
    this.meter = meter;
  }

  @Override
  public <R> @Nullable Trace receiveRequest(
      Context context,
      SpanKind kind,
      TracingPolicy policy,
      R request,
      String operation,
      Iterable<Map.Entry<String, String>> headers,
      TagExtractor<R> tags) {
    return request instanceof Message<?> message
        ? receive(message)
        : new Trace(open.get().take(), null);
  }

  @Override
  public <R> void sendResponse(
      Context context,
      R response,
      @Nullable Trace trace,
      @Nullable Throwable failure,
      TagExtractor<R> tags) {
    if (trace == null) {
      return;
    }
    if (trace.measured() != null) {
      meter.onAnswer(trace.measured(), System.nanoTime());
    }
    if (trace.ticket() != null) {
      trace.ticket().answer();
    } else if (failure != null) {
      meter.onError();
    }
  }

  private @Nullable Trace receive(Message<?> message) {
    boolean isRequest = message.replyAddress() != null;
    if (BusAddresses.isInternal(message.address())) {
      boolean awaited = isRequest && !message.address().startsWith(BusAddresses.DIRECT);
      return awaited ? new Trace(open.get().take(), null) : null;
    }
    if (isRequest) {
      return new Trace(open.get().take(), meter.onRequest(System.nanoTime()));
    }
    meter.onMessage();
    return ONE_WAY;
  }
}
