package io.weft.container;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Deployable;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.container.bus.AppBus;
import io.weft.container.link.Boot;
import io.weft.sdk.MasterVerticle;
import io.weft.sdk.internal.LinkCodec;
import io.weft.sdk.internal.QuickExit;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The main class of a verticle's JVM. It runs the verticle that the {@link Boot} record on its
 * standard input names.
 */
public final class ContainerMain {
  /**
   * The container directory. The path is relative, since a socket's path holds only about 100
   * bytes.
   */
  private static final Path CONTAINER_DIR = Path.of("..");

  private ContainerMain() {}

  public static void main(String[] args) throws IOException {
    Boot boot = LinkCodec.decode(System.in.readAllBytes(), Boot.class);
    try {
      QuickExit.prepare(run(boot, CONTAINER_DIR.resolve(Boot.SOCKET)));
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      Throwable reported = e instanceof CompletionException ? requireNonNull(e.getCause()) : e;
      boolean hadStarted = reported instanceof VerticleHost.FailedAfterStart;
      Throwable cause = hadStarted ? requireNonNull(reported.getCause()) : reported;
      VerticleHost.report(boot.verticle() + " failed", cause);
      leave(
          new Boot.TerminationMessage(
              cause instanceof OutOfMemoryError, StartFailures.describe(cause), hadStarted));
      System.exit(1);
    }
    System.exit(0);
  }

  /** This must not throw, since the threads of Vert.x would then keep the JVM alive. */
  private static void leave(Boot.TerminationMessage message) {
    try {
      Files.write(
          CONTAINER_DIR.resolve(Boot.TERMINATION_MESSAGE),
          LinkCodec.encode(message, Boot.TerminationMessage.class).getBytes());
    } catch (IOException e) {
      VerticleHost.report("cannot write the termination message", e);
    }
  }

  /** Runs the verticle, and returns its Vert.x once the verticle has stopped. */
  static Vertx run(Boot boot, Path socket) throws IOException, ReflectiveOperationException {
    ClassLoader classes =
        boot.isolatedJars().isEmpty()
            ? ContainerMain.class.getClassLoader()
            : new UserClassLoader(boot.isolatedJars().stream().map(Path::of).toList());
    Constructor<? extends Deployable> verticle = constructorOf(classes.loadClass(boot.verticle()));
    if (boot.master() != MasterVerticle.class.isAssignableFrom(verticle.getDeclaringClass())) {
      throw Refusal.invalid(
          boot.verticle()
              + (boot.master()
                  ? " is not a master; extend MasterVerticle"
                  : " is a master; submit it under 'master' in a spec"));
    }
    AppBus bus =
        AppBus.start(boot, socket, classes).toCompletionStage().toCompletableFuture().join();
    VerticleHost host = new VerticleHost(boot, bus);
    CompletableFuture<Void> ended = host.run(verticle, classes);
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> stopOnSignal(host, ended, boot), "weft-stop"));
    ended.join();
    return bus.link().context().owner();
  }

  private static Constructor<? extends Deployable> constructorOf(Class<?> type) {
    if (!Deployable.class.isAssignableFrom(type) || Modifier.isAbstract(type.getModifiers())) {
      throw Refusal.invalid(
          type.getName()
              + " is not a verticle; name a concrete class that extends VerticleBase or AbstractVerticle");
    }
    StartFailures.refuseVertx3(type);
    try {
      Constructor<? extends Deployable> constructor =
          type.asSubclass(Deployable.class).getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor;
    } catch (NoSuchMethodException e) {
      throw Refusal.invalid(type.getName() + " needs a constructor without arguments");
    }
  }

  /**
   * Stops the verticle within its grace, unless the shutdown came from a call of {@code exit}. A
   * thread that has called {@code exit} never returns, and the verticle may need that thread to
   * stop.
   */
  private static void stopOnSignal(VerticleHost host, CompletableFuture<Void> ended, Boot boot) {
    boolean exitWasCalled =
        ended.isDone()
            || Thread.getAllStackTraces().values().stream()
                .flatMap(Stream::of)
                .anyMatch(
                    frame ->
                        frame.getClassName().equals("java.lang.Runtime")
                            && frame.getMethodName().equals("exit"));
    if (!exitWasCalled) {
      host.stop();
      ended
          .handle((stopped, failure) -> true)
          .completeOnTimeout(false, boot.stopGraceMillis(), TimeUnit.MILLISECONDS)
          .join();
    }
  }
}
