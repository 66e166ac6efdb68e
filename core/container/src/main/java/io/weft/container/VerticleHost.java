package io.weft.container;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.weft.container.bus.AppBus;
import io.weft.container.link.Boot;
import io.weft.container.link.NodeLink;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.sdk.internal.ExitHandler;
import java.lang.reflect.Constructor;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Deploys one verticle, answers the NodeManager for it, and stops it. The host's state lives on the
 * link's context.
 */
final class VerticleHost implements NodeLink.Listener {
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Boot boot;
  private final AppBus bus;
  private final NodeLink link;
  private final Vertx vertx;
  private final Promise<Void> routesKnown = Promise.promise();
  private final @Nullable MasterLink master;
  private final DeploymentOptions options;
  private final HangCheck hangCheck;
  private final AtomicInteger stoppedInstances = new AtomicInteger();
  private @Nullable String deployment;
  private boolean serving;
  private boolean stopping;

  VerticleHost(Boot boot, AppBus bus) {
    this.boot = boot;
    this.bus = bus;
    this.link = bus.link();
    this.vertx = link.context().owner();
    this.options = boot.newDeploymentOptions();
    this.hangCheck =
        new HangCheck(
            link.context(),
            HangCheck.allowedBy(options, boot::newVertxOptions),
            () -> link.send(new ToNode.Pong()));
    this.master =
        boot.master()
            ? new MasterLink(
                link, cause -> ended.completeExceptionally(new FailedAfterStart(cause)))
            : null;
  }

  /**
   * Wraps the failure of a master or a task that had started, to tell it from a failure to start.
   */
  static final class FailedAfterStart extends RuntimeException {
    private static final long serialVersionUID = 1;

    FailedAfterStart(Throwable cause) {
      super(cause);
    }
  }

  /**
   * Deploys the verticle. The result completes once the verticle has stopped, and fails if the
   * verticle did not start or ran out of memory.
   */
  CompletableFuture<Void> run(Constructor<? extends Deployable> verticle, ClassLoader classes) {
    link.open(this);
    vertx.exceptionHandler(this::onUncaught);
    options.setClassLoader(classes);
    routesKnown
        .future()
        .compose(known -> vertx.deployVerticle(() -> new WatchedVerticle(verticle), options))
        .onFailure(ended::completeExceptionally)
        .onSuccess(id -> link.context().runOnContext(now -> onDeployed(id)));
    return ended;
  }

  /** Begins a graceful stop. Any thread may call this. */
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
      hangCheck.onPing();
    } else if (message instanceof ToContainer.Stop) {
      beginStop();
    } else {
      bus.receive(message);
    }
    if (master != null) {
      master.receive(message);
    }
    // Deploy only once the routes are known: a verticle may send from its first line on, and must
    // find the consumers that were there before it.
    if (!routesKnown.future().isComplete()
        && (message instanceof ToContainer.Online || message instanceof ToContainer.Offline)) {
      bus.afterRouteSync(routesKnown::tryComplete);
    }
  }

  private void onDeployed(String id) {
    if (!stopping) {
      deployment = id;
      Optional.ofNullable(master).ifPresent(MasterLink::onDeployed);
      bus.serve()
          .onComplete(
              announced -> {
                serving = true;
                link.send(new ToNode.Deployed());
              });
    }
  }

  /**
   * Open requests get two thirds of the grace, and the verticle's own {@code stop} gets the rest.
   */
  private void beginStop() {
    if (stopping) {
      return;
    }
    stopping = true;
    String id = deployment;
    bus.leave()
        .timeout(Math.max(1, boot.stopGraceMillis() * 2 / 3), TimeUnit.MILLISECONDS)
        .transform(quiet -> id == null ? Future.succeededFuture() : vertx.undeploy(id))
        .onComplete(stopped -> ended.complete(null));
  }

  /** The JVM exits by itself when the heap runs out, but not when direct memory does. */
  private void onUncaught(Throwable cause) {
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

  /**
   * Wraps one instance of the verticle to notice when it undeploys itself or closes Vert.x, which
   * would otherwise leave an idle JVM.
   */
  private final class WatchedVerticle implements Deployable {
    private final Constructor<? extends Deployable> constructor;
    private @Nullable Deployable verticle;

    WatchedVerticle(Constructor<? extends Deployable> constructor) {
      this.constructor = constructor;
    }

    @Override
    public Future<?> deploy(Context context) throws Exception {
      hangCheck.watch(context);
      context.put(
          ExitHandler.class,
          new ExitHandler(
              (done, cause) -> {
                if (cause == null) {
                  ended.complete(null);
                } else {
                  ended.completeExceptionally(new FailedAfterStart(cause));
                }
              }));
      verticle =
          master == null ? constructor.newInstance() : master.host(constructor.newInstance());
      return verticle.deploy(context);
    }

    @Override
    public Future<?> undeploy(Context context) {
      Future<?> stopped;
      try {
        stopped = requireNonNull(verticle).undeploy(context);
      } catch (Exception e) {
        stopped = Future.failedFuture(e);
      }
      return stopped.andThen(
          result -> {
            if (result.failed()) {
              report("The verticle's stop failed", result.cause());
            }
            // An instance whose start has failed is never stopped, so that failure stands.
            if (stoppedInstances.incrementAndGet() == options.getInstances()) {
              ended.complete(null);
            }
          });
    }
  }
}
