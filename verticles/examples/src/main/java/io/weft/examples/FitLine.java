package io.weft.examples;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.weft.api.Preemption;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import io.weft.sdk.PoolWorker;
import io.weft.sdk.WorkerOptions;
import io.weft.sdk.WorkerPool;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Fits a line by gradient descent, in rounds of short tasks on a pool. When the master is
 * preempted, it saves its model in a checkpoint, and the next master goes on from there.
 */
public final class FitLine extends MasterVerticle {
  private static final double STEP = 0.001;

  private final Promise<String> fitted = Promise.promise();
  private JsonObject model = new JsonObject().put("round", 0).put("slope", 0.0).put("offset", 0.0);
  private WorkerPool pool;

  @Override
  protected void onStart(Attempt attempt) {
    model = attempt.checkpoint().map(Buffer::toJsonObject).orElse(model);
    System.out.println("beginning at round " + model.getInteger("round"));
    pool =
        pool(
            new WorkerOptions("gradient", verticle(Gradient.class, config()))
                .workers(1, config().getInteger("workers")));
    finishWhen(fitted.future());
    descend();
  }

  @Override
  protected void onPreemption(Preemption notice) {
    checkpoint(model.toBuffer()).onSuccess(saved -> super.onPreemption(notice));
  }

  private void descend() {
    int round = model.getInteger("round");
    int rounds = config().getInteger("rounds");
    if (round == rounds) {
      fitted.complete("y = " + model.getDouble("slope") + " x + " + model.getDouble("offset"));
      return;
    }
    report((double) round / rounds, "round " + round);
    Future.all(
            IntStream.range(0, config().getInteger("shards"))
                .mapToObj(shard -> pool.submit(model.copy().put("shard", shard)))
                .toList())
        .onFailure(fitted::fail)
        .onSuccess(
            all -> {
              model =
                  new JsonObject()
                      .put("round", round + 1)
                      .put("slope", stepped("slope", all.list()))
                      .put("offset", stepped("offset", all.list()));
              descend();
            });
  }

  private double stepped(String parameter, List<JsonObject> gradients) {
    return model.getDouble(parameter)
        - STEP
            * gradients.stream()
                .mapToDouble(each -> each.getDouble(parameter))
                .average()
                .orElseThrow();
  }

  /** Computes the gradient of one shard. The points lie near y = 3x + 2, with x from 0 to 1. */
  public static final class Gradient extends PoolWorker<JsonObject> {
    private static final int POINTS_PER_SHARD = 1000;

    @Override
    protected Future<?> work(JsonObject task) {
      int points = POINTS_PER_SHARD * config().getInteger("shards");
      double slope = 0;
      double offset = 0;
      for (int point = task.getInteger("shard");
          point < points;
          point += config().getInteger("shards")) {
        double x = (double) point / points;
        double error =
            task.getDouble("slope") * x
                + task.getDouble("offset")
                - (3 * x + 2 + Math.sin(point) / 10);
        slope += 2 * error * x / POINTS_PER_SHARD;
        offset += 2 * error / POINTS_PER_SHARD;
      }
      return Future.succeededFuture(new JsonObject().put("slope", slope).put("offset", offset));
    }
  }
}
