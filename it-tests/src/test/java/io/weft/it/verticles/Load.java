package io.weft.it.verticles;

import io.vertx.core.AbstractVerticle;
import io.vertx.core.Promise;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;

/**
 * Keeps requests to "work" going until "pause". Each request to "load" gets the tally since the
 * last "reset".
 */
public final class Load extends AbstractVerticle {
  private JsonObject replies = new JsonObject();
  private JsonArray failures = new JsonArray();
  private long resetAtNanos = System.nanoTime();
  private long open;
  private long timer;

  @Override
  public void start(Promise<Void> started) {
    timer = vertx.setPeriodic(5, due -> request());
    vertx.eventBus().consumer("load", this::report).completion().onComplete(started);
  }

  private void request() {
    long sentAtNanos = System.nanoTime();
    open++;
    vertx
        .eventBus()
        .<JsonObject>request("work", "", new DeliveryOptions().setSendTimeout(20_000))
        .onComplete(
            result -> {
              open--;
              if (sentAtNanos - resetAtNanos < 0) {
                return;
              }
              if (result.succeeded()) {
                replies.put(result.result().body().getString("container"), result.result().body());
              } else if (failures.size() < 10) {
                failures.add(result.cause().toString());
              }
            });
  }

  private void report(Message<String> question) {
    if (question.body().equals("reset")) {
      resetAtNanos = System.nanoTime();
      replies = new JsonObject();
      failures = new JsonArray();
    } else if (question.body().equals("pause")) {
      vertx.cancelTimer(timer);
    }
    question.reply(
        new JsonObject().put("replies", replies).put("failures", failures).put("open", open));
  }
}
