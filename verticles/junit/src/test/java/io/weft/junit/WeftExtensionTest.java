package io.weft.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import io.weft.api.AppId;
import io.weft.api.AppProgress;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.CustomMaster;
import io.weft.api.Outcome;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.VerticleSpec;
import io.weft.sdk.AppStatus;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import io.weft.sdk.PoolWorker;
import io.weft.sdk.WeftClient;
import io.weft.sdk.WorkerOptions;
import io.weft.sdk.WorkerPool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

/** The SDK as its users test it: the masters below run in containers, or in this JVM. */
class WeftExtensionTest {
  static {
    Awaitility.setDefaultTimeout(Duration.ofMinutes(1));
  }

  @RegisterExtension static final WeftExtension WEFT = new WeftExtension();

  /** A sandbox has a /tmp of its own. */
  static final class SharedWithTasks implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
        throws IOException {
      return Files.createTempDirectory(Path.of("/var/tmp"), "weft-test-");
    }
  }

  /** Chooses each container's work by its node, and reports what it has learned of the cluster. */
  public static final class Late extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      Ask ask =
          Ask.of("where", 2, Resources.of(64 * Sizes.MIB, 0.1))
              .withPlacement(Placement.ANYWHERE.withSpread(Placement.Spread.ONE_PER_NODE));
      finishWhen(
          run(ask)
              .compose(done -> headroom())
              .map(free -> nodes().size() + " nodes, " + (free.cpus() > 7 ? "empty" : "busy")));
    }

    @Override
    protected void onGranted(Container container) {
      launch(
          container.id(),
          command("sh", "-c", "echo $WEFT_NODE >" + container.node())
              .withOutputs(container.node()));
    }
  }

  /** A master that never finishes. */
  public static final class Idle extends MasterVerticle {
    final Promise<Integer> attempt = Promise.promise();

    @Override
    protected void onStart(Attempt begun) {
      attempt.complete(begun.number());
      vertx.setPeriodic(
          50,
          due -> report(new AppProgress(0.5, "attempt " + begun.number(), "http://example.org/a")));
    }
  }

  /** A master whose workers square numbers, refuse negative numbers, and exit when given 13. */
  public static final class Squares extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      WorkerPool pool =
          pool(
              new WorkerOptions(
                      "square",
                      verticle(
                          Square.class, new JsonObject().put("mark", config().getString("mark"))))
                  .workers(0, 2)
                  .idleTimeout(Duration.ofMillis(300)));
      vertx
          .eventBus()
          .<String>consumer(
              "square",
              message ->
                  pool.<Integer>submit(Integer.valueOf(message.body()))
                      .map(String::valueOf)
                      .otherwise(Throwable::getMessage)
                      .onSuccess(message::reply));
      vertx.eventBus().consumer("size", message -> message.reply(pool.size()));
    }
  }

  /** A worker that exits only the first time that it is given 13. */
  public static final class Square extends PoolWorker<Integer> {
    @Override
    protected Future<?> work(Integer number) throws IOException {
      if (number == 13 && Path.of(config().getString("mark")).toFile().createNewFile()) {
        Runtime.getRuntime().halt(3);
      }
      return number < 0
          ? Future.failedFuture(new ArithmeticException("negative"))
          : Future.succeededFuture(number * number);
    }
  }

  @Test
  void workIsChosenAfterTheGrantAndItsOutputsAreFetched(@TempDir Path folder) throws IOException {
    AppId app = WEFT.client().submit(Late.class, new JsonObject()).await();

    assertThat(WEFT.client().awaitEnd(app).await()).isEqualTo(Outcome.succeeded("2 nodes, empty"));
    WEFT.client().fetch(app, folder).await();
    try (Stream<Path> files = Files.walk(folder).filter(Files::isRegularFile)) {
      assertThat(files)
          .hasSize(2)
          .allSatisfy(file -> assertThat(file).hasContent(file.getFileName().toString()));
    }
  }

  @Test
  void aListenerThatThrowsDoesNotKeepAFollowerFromEnding() {
    AppId app = WEFT.client().submit(Teller.class, JsonObject.of("password", "done")).await();
    Consumer<AppStatus> broken =
        status -> {
          throw new IllegalStateException("a bug in the listener");
        };

    assertThat(WEFT.client().follow(app, broken).await()).isEqualTo(Outcome.succeeded("done"));
  }

  @Test
  void theSameMasterRunsInThisJvm() {
    assertThat(WEFT.client().runHere(new Late(), new JsonObject()).await())
        .isEqualTo(Outcome.succeeded("2 nodes, empty"));
  }

  public static final class Teller extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      finishWhen(Future.succeededFuture(config().getString("password")));
    }
  }

  @Test
  void aMasterOutsideGetsTheSecretsInItsConfig() {
    assertThat(WEFT.client().runHere(new Teller(), JsonObject.of("password", "hush")).await())
        .isEqualTo(Outcome.succeeded("hush"));
  }

  @Test
  void aLaterMasterOutsideFencesTheEarlier() {
    WeftClient client = WEFT.client();
    AppId app =
        client
            .upload(Idle.class, new JsonObject())
            .compose(
                launch ->
                    client.submit(
                        AppSpec.ofMaster(
                            "idle", new CustomMaster(launch, VerticleSpec.DEFAULT_SIZE, true))))
            .await();
    Idle first = new Idle();
    Future<Outcome> earlier = client.attach(app, first);
    first.attempt.future().await();

    Future<Outcome> later = client.attach(app, new Idle());

    assertThatThrownBy(earlier::await).hasMessage("a later master has taken " + app + " over");
    await()
        .untilAsserted(
            () ->
                assertThat(client.status(app).await().progress())
                    .isEqualTo(new AppProgress(0.5, "attempt 2", "http://example.org/a")));
    client.kill(app).await();
    assertThat(later.await().state()).isEqualTo(AppState.KILLED);
  }

  @Test
  void aPoolGrowsRunsALostTaskAgainAndShrinks(
      @TempDir(factory = SharedWithTasks.class) Path folder) {
    WeftClient client = WEFT.client();
    AppId app =
        client
            .submit(Squares.class, new JsonObject().put("mark", folder.resolve("died").toString()))
            .await();
    BiFunction<String, String, String> ask =
        (address, body) -> client.request(app, address, body, Duration.ofMinutes(1)).await();
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> ask.apply("size", "").equals("0"));

    assertThat(Stream.of("12", "13", "-1").map(number -> ask.apply("square", number)))
        .containsExactly("144", "169", "java.lang.ArithmeticException: negative");
    assertThat(folder.resolve("died")).exists();
    await().atMost(Duration.ofMinutes(1)).until(() -> client.status(app).await().live() == 0);
    client.kill(app).compose(killed -> client.awaitEnd(app)).await();
  }
}
