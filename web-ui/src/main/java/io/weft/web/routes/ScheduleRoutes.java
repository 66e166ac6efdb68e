package io.weft.web.routes;

import io.vertx.core.Future;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.report.ScheduleReport;
import io.weft.rm.service.ScheduleService;
import io.weft.web.http.Exchange;
import io.weft.web.http.ListingQueue;

/**
 * Lists, runs, pauses and deletes schedules. A schedule is made by a submit, in {@link AppRoutes}.
 */
public final class ScheduleRoutes {
  private final ScheduleService schedules;
  private final ListingQueue listings;

  public ScheduleRoutes(ScheduleService schedules, ListingQueue listings) {
    this.schedules = schedules;
    this.listings = listings;
  }

  public Future<?> list(Exchange exchange) {
    return listings
        .inTurn(exchange, () -> schedules.list(exchange.caller()))
        .compose(exchange::json);
  }

  public Future<?> show(Exchange exchange) {
    return listings
        .inTurn(exchange, () -> schedules.show(request(exchange)))
        .compose(exchange::json);
  }

  public Future<?> spec(Exchange exchange) {
    return listings
        .inTurn(exchange, () -> schedules.spec(request(exchange)))
        .map(Secrets::shown)
        .compose(exchange::json);
  }

  public Future<?> run(Exchange exchange) {
    return schedules
        .run(request(exchange), AppRoutes.idempotencyKey(exchange))
        .onSuccess(run -> exchange.note(run.id() + " is submitted"))
        .compose(exchange::json);
  }

  public Future<?> pause(Exchange exchange) {
    return schedules
        .pause(request(exchange))
        .compose(schedule -> reply(exchange, schedule, "paused"));
  }

  public Future<?> resume(Exchange exchange) {
    return schedules
        .resume(request(exchange))
        .compose(schedule -> reply(exchange, schedule, "resumed"));
  }

  public Future<?> delete(Exchange exchange) {
    return schedules
        .delete(request(exchange))
        .compose(schedule -> reply(exchange, schedule, "deleted"));
  }

  static void note(Exchange exchange, ScheduleReport schedule, String done) {
    exchange.note("the schedule %s of %s is %s".formatted(schedule.name(), schedule.user(), done));
  }

  private static Future<Void> reply(Exchange exchange, ScheduleReport schedule, String done) {
    note(exchange, schedule, done);
    return exchange.json(schedule);
  }

  private static ScheduleService.Request request(Exchange exchange) {
    return new ScheduleService.Request(
        exchange.token().orElseThrow(),
        exchange.path("schedule"),
        exchange.request().getParam("user"));
  }
}
