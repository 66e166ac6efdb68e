package io.weft.server;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** Stops the parts of a daemon or a command, in the reverse order of their start. */
public final class Teardown implements AutoCloseable {
  private static final long STOP_TIMEOUT_SECONDS = 10;

  /** Starts things and adds them to a teardown. */
  public interface Startup<T> {
    T run() throws IOException;
  }

  private final Deque<AutoCloseable> parts = new ArrayDeque<>();
  private volatile boolean closed;
  private volatile boolean signalled;

  /** Returns a teardown that also runs on SIGINT and SIGTERM. */
  public static Teardown onExit() {
    Teardown teardown = new Teardown();
    Runtime.getRuntime().addShutdownHook(new Thread(teardown::closeOnSignal, "weft-teardown"));
    return teardown;
  }

  public boolean wasSignalled() {
    return signalled;
  }

  /**
   * Makes a signal wait until {@code step} is done, so that the parts it starts are stopped too.
   */
  public synchronized <T> T uninterrupted(Startup<T> step) throws IOException {
    if (closed) {
      throw Refusal.failed("stopped");
    }
    return step.run();
  }

  public synchronized <T extends AutoCloseable> T add(T part) {
    parts.push(part);
    return part;
  }

  public void addAsync(Supplier<Future<?>> stop) {
    add(() -> stop.get().await(STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS));
  }

  @Override
  public synchronized void close() {
    closed = true;
    while (!parts.isEmpty()) {
      try {
        parts.pop().close();
      } catch (Exception e) {
        LoggerFactory.getLogger(Teardown.class)
            .warn("cannot stop cleanly: {}", IoErrors.describe(e));
      }
    }
  }

  /** A command that ends by itself has closed its teardown before the JVM's hooks run. */
  private void closeOnSignal() {
    signalled = !closed;
    close();
  }
}
