package io.weft.container;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.weft.container.bus.AppBus;
import io.weft.container.link.Boot;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.sdk.internal.ConfigJson;
import io.weft.sdk.internal.ExitHandler;
import java.lang.reflect.Constructor;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Takes one verticle from its deployment to its end. Its state lives on the link's context. */
final class VerticleHost implements NodeLink.Listener {
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Boot boot;
  private final AppBus bus;
  private final NodeLink link;
  private final Vertx vertx;
  private final Promise<Void> routesKnown = Promise.promise();
  private final @Nullable MasterLink master;
  private @Nullable String deployment;
  private volatile @Nullable Context verticleContext;
  private boolean serving;
  private boolean stopping;

  VerticleHost(Boot boot, AppBus bus) {
    this.boot = boot;
    this.bus = bus;
    this.link = bus.link();
    this.vertx = link.context().owner();
    this.master =
        boot.master()
            ? new MasterLink(link, cause -> ended.completeExceptionally(new Threw(cause)))
            : null;
  }

  /** A master's or a task's own failure, after its start. */
  static final class Threw extends RuntimeException {
    private static final long serialVersionUID = 1;

    Threw(Throwable cause) {
      super(cause);
    }
  }

  /**
   * The result completes once the verticle has stopped, and fails if it did not start or ran out of
   * memory.
   */
  CompletableFuture<Void> run(Constructor<? extends Deployable> verticle, ClassLoader classes) {
    link.open(this);
    vertx.exceptionHandler(this::escaped);
    // An empty config spares the JVM from loading a JSON parser.
    DeploymentOptions options =
        new DeploymentOptions()
            .setClassLoader(classes)
            .setConfig(
                boot.config().equals("{}") ? new JsonObject() : ConfigJson.parse(boot.config()));
    routesKnown
        .future()
        .compose(known -> vertx.deployVerticle(() -> new Watched(verticle), options))
        .onFailure(ended::completeExceptionally)
        .onSuccess(id -> link.context().runOnContext(now -> deployed(id)));
    return ended;
  }

  /** Any thread may call. */
  void stop() {
    link.context().runOnContext(now -> beginStop());
  }

  @Override
  public void connected() {
    bus.connected();
    if (serving) {
      link.send(new ToNode.Deployed());
    }
  }

  @Override
  public void receive(ToContainer message) {
    if (message instanceof ToContainer.Ping) {
      // By way of the verticle's own thread, so that one that hangs is replaced.
      requireNonNullElse(verticleContext, link.context())
          .runOnContext(free -> link.context().runOnContext(now -> link.send(new ToNode.Pong())));
    } else if (message instanceof ToContainer.Stop) {
      beginStop();
    } else {
      bus.receive(message);
    }
    if (master != null) {
      master.receive(message);
    }
    // A verticle may send from its first line on, and must find those that were there before it.
    if (!routesKnown.future().isComplete()
        && (message instanceof ToContainer.Online || message instanceof ToContainer.Offline)) {
      bus.afterNews(routesKnown::tryComplete);
    }
  }

  private void deployed(String id) {
    if (!stopping) {
      deployment = id;
      Optional.ofNullable(master).ifPresent(MasterLink::deployed);
      bus.serve()
          .onComplete(
              announced -> {
                serving = true;
                link.send(new ToNode.Deployed());
              });
    }
  }

  /** Requests get two thirds of the grace, and the verticle's own {@code stop} the rest. */
  private void beginStop() {
    if (stopping) {
      return;
    }
    stopping = true;
    String id = deployment;
    bus.leave()
        .timeout(Math.max(1, boot.stopGraceMillis() * 2 / 3), TimeUnit.MILLISECONDS)
        .transform(quiet -> id == null ? Future.succeededFuture() : vertx.undeploy(id))
        .onFailure(cause -> report("The verticle's stop failed", cause))
        .onComplete(stopped -> ended.complete(null));
  }

  /** The JVM exits by itself when the heap runs out, but not when direct memory does. */
  private void escaped(Throwable cause) {
    if (cause instanceof OutOfMemoryError) {
      ended.completeExceptionally(cause);
    } else {
      report("Unhandled exception", cause);
    }
  }

  static void report(String what, Throwable cause) {
    System.err.print(what + ": ");
    cause.printStackTrace(System.err);
  }

  /** Notices a verticle that undeploys itself, or closes Vert.x, which would leave an idle JVM. */
  private final class Watched implements Deployable {
    private final Constructor<? extends Deployable> constructor;
    private @Nullable Deployable verticle;

    Watched(Constructor<? extends Deployable> constructor) {
      this.constructor = constructor;
    }

    @Override
    public Future<?> deploy(Context context) throws Exception {
      verticleContext = context;
      context.put(
          ExitHandler.class,
          new ExitHandler(
              (done, cause) -> {
                if (cause == null) {
                  ended.complete(null);
                } else {
                  ended.completeExceptionally(new Threw(cause));
                }
              }));
      verticle =
          master == null ? constructor.newInstance() : master.host(constructor.newInstance());
      return verticle.deploy(context);
    }

    @Override
    public Future<?> undeploy(Context context) throws Exception {
      return requireNonNull(verticle).undeploy(context).onSuccess(stopped -> ended.complete(null));
    }
  }
}
