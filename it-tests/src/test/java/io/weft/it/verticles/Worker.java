package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Answers "work" with who it is. Its config makes it slow, broken, faulty, or keep a diary. */
public final class Worker extends VerticleBase {
  private long jobs;

  @Override
  public Future<?> start() {
    if (config().getBoolean("broken", false)) {
      throw new IllegalStateException("no database");
    }
    if (config().containsKey("diary")) {
      vertx.setPeriodic(1, 20, due -> note());
    }
    vertx.eventBus().consumer("news", news -> System.out.println("heard " + news.body()));
    vertx.eventBus().consumer("type", any -> any.reply(any.body().getClass().getSimpleName()));
    return vertx.eventBus().consumer("work", this::work).completion();
  }

  private void work(Message<Object> job) {
    if (++jobs % config().getLong("failEvery", Long.MAX_VALUE) == 0) {
      job.fail(500, "out of order");
    } else {
      after("workMillis").onSuccess(done -> job.reply(self()));
    }
  }

  @Override
  public Future<?> stop() {
    return after("stopMillis")
        .onSuccess(done -> System.out.println("stopped " + System.getenv("WEFT_CONTAINER_ID")));
  }

  private JsonObject self() {
    return new JsonObject()
        .put("container", System.getenv("WEFT_CONTAINER_ID"))
        .put("node", System.getenv("WEFT_NODE"))
        .put("tag", config().getValue("tag"));
  }

  private Future<Void> after(String setting) {
    return config().containsKey(setting)
        ? vertx.timer(config().getLong(setting))
        : Future.succeededFuture();
  }

  /** Lines of two instances would interleave if they ever ran at once. */
  private void note() {
    try {
      Files.writeString(
          Path.of(System.getenv("DIARIES"), config().getString("diary")),
          System.getenv("WEFT_FENCE") + "\n",
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
