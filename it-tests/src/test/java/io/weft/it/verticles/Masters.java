package io.weft.it.verticles;

import static java.util.stream.Collectors.joining;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.weft.api.Ask;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import io.weft.sdk.PoolWorker;
import io.weft.sdk.WorkerOptions;
import io.weft.sdk.WorkerPool;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Users' masters, sound and not. */
public final class Masters {
  private static final Resources SMALL = Resources.of(64 * Sizes.MIB, 1);

  private Masters() {}

  /** Runs {@code count} of a {@code script}, and prints what it hears. */
  public static final class Scripted extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      System.out.println(
          "attempt "
              + attempt.number()
              + " with "
              + attempt.liveContainers().stream().map(Container::pid).toList());
      Ask ask =
          Ask.of(
              "work",
              config().getInteger("count"),
              SMALL,
              command("sh", "-c", config().getString("script")));
      finishWhen(
          run(ask.withPlacement(Placement.ANYWHERE.withGang(config().getBoolean("gang", false)))));
      vertx
          .eventBus()
          .consumer(
              "why", question -> why().onSuccess(reasons -> question.reply(reasons.toString())));
    }

    @Override
    protected void onExit(Container container, Exit exit) {
      System.out.println("attempt hears that " + container.task() + " " + exit.message());
    }

    @Override
    protected void onNode(ClusterNode node) {
      System.out.println(node.id() + " is " + node.state());
    }
  }

  /** With a message that is too long to keep. */
  public static final class Throwing extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      throw new IllegalStateException("a bug " + "x".repeat(10_000));
    }
  }

  /** It never gets as far as registering. */
  public static final class Unborn extends MasterVerticle {
    public Unborn() throws InterruptedException {
      new CountDownLatch(1).await();
    }

    @Override
    protected void onStart(Attempt attempt) {}
  }

  /** It blocks its event loop. */
  public static final class Hanging extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      new CompletableFuture<>().join();
    }
  }

  /** Its checkpoint is too large. */
  public static final class Hoarding extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      checkpoint(Buffer.buffer(new byte[2 << 20]));
    }
  }

  /** Times a pool's tasks beside plain requests to the same worker, in alternating turns. */
  public static final class Timed extends MasterVerticle {
    private static final int WARM_UP_TURNS = 12;
    private static final int TURNS = 9;

    private final Map<String, List<Double>> figures = new TreeMap<>();

    @Override
    protected void onStart(Attempt attempt) {
      WorkerPool pool =
          pool(
              new WorkerOptions("echo", verticle(Echoing.class, new JsonObject()))
                  .size(Resources.of(512 * Sizes.MIB, 1))
                  .tasksPerWorker(256));
      Future<?> all = pool.submit("warm");
      for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
        all =
            all.compose(previous -> measure("pool", () -> pool.submit("task")))
                .compose(
                    previous -> measure("bus", () -> vertx.eventBus().request("plain", "task")));
      }
      finishWhen(
          all.map(
              done ->
                  figures.entrySet().stream()
                      .map(
                          each ->
                              each.getKey()
                                  + "="
                                  + median(
                                      each.getValue()
                                          .subList(WARM_UP_TURNS, WARM_UP_TURNS + TURNS)))
                      .collect(joining(" "))));
    }

    private Future<Void> measure(String way, Supplier<Future<?>> send) {
      return repeat(send, 1000, 1)
          .onSuccess(
              millis ->
                  figures
                      .computeIfAbsent(way + "Millis", first -> new ArrayList<>())
                      .add(median(millis)))
          .map(done -> System.nanoTime())
          .compose(
              start ->
                  repeat(send, 20_000, 256)
                      .onSuccess(
                          millis ->
                              figures
                                  .computeIfAbsent(way + "Rate", first -> new ArrayList<>())
                                  .add(millis.size() * 1e9 / (System.nanoTime() - start))))
          .mapEmpty();
    }

    private static Future<List<Double>> repeat(Supplier<Future<?>> send, int count, int inFlight) {
      Promise<List<Double>> done = Promise.promise();
      List<Double> millis = new ArrayList<>();
      Runnable next =
          new Runnable() {
            @Override
            public void run() {
              long start = System.nanoTime();
              send.get()
                  .onFailure(done::tryFail)
                  .onSuccess(
                      answer -> {
                        millis.add((System.nanoTime() - start) / 1e6);
                        if (millis.size() == count) {
                          done.complete(millis);
                        } else if (millis.size() + inFlight <= count) {
                          run();
                        }
                      });
            }
          };
      IntStream.range(0, inFlight).forEach(lane -> next.run());
      return done.future();
    }

    private static double median(List<Double> values) {
      return values.stream().sorted().toList().get(values.size() / 2);
    }
  }

  /** It also answers outside the pool. */
  public static final class Echoing extends PoolWorker<String> {
    @Override
    public Future<?> start() throws Exception {
      vertx.eventBus().consumer("plain", message -> message.reply(message.body()));
      return super.start();
    }

    @Override
    protected Future<?> work(String task) {
      return Future.succeededFuture(task);
    }
  }
}
