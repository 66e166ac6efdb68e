package io.weft.container.bus;

import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryContext;
import io.vertx.core.eventbus.ReplyException;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.function.Consumer;

/** Sends what a {@link BusMeter} has counted, and shows the meter the replies that are failures. */
final class BusReporter {
  private final BusMeter meter;
  private final Consumer<BusTraffic> reports;

  BusReporter(BusMeter meter, Consumer<BusTraffic> reports) {
    this.meter = meter;
    this.reports = reports;
  }

  /** The reports are sent on the caller's context. */
  void start(Vertx vertx) {
    vertx.eventBus().addOutboundInterceptor(this::countFailure);
    vertx.setPeriodic(Traffic.REPORT_MILLIS, due -> report());
  }

  void report() {
    meter.report(System.nanoTime()).ifPresent(reports);
  }

  /** A tracer hears that a reply leaves, but not what the reply says. */
  private void countFailure(DeliveryContext<Object> delivery) {
    if (delivery.body() instanceof ReplyException) {
      meter.onError();
    }
    delivery.next();
  }
}
