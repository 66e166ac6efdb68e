package io.weft.cli.client;

import io.vertx.core.Vertx;
import io.weft.cluster.bus.ControlBus;
import io.weft.protocol.Codec;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.SubmitReport;
import io.weft.sdk.internal.QuickExit;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Holds a command's only Vert.x instance. Loading Vert.x and the JSON mapper takes half of a short
 * command's time, so both load on threads of their own while the arguments are parsed.
 */
public final class ClientRuntime {
  private static final AtomicBoolean BEGUN = new AtomicBoolean();
  private static final CompletableFuture<Vertx> VERTX = new CompletableFuture<>();

  private ClientRuntime() {}

  @SuppressWarnings("FutureReturnValueIgnored") // A failure shows when the result is first used.
  public static void begin() {
    if (!BEGUN.getAndSet(true)) {
      VERTX.completeAsync(
          () -> Vertx.vertx(ControlBus.vertxOptions().setEventLoopPoolSize(1)),
          ClientRuntime::runInBackground);
      runInBackground(() -> Codec.prepare(SubmitReport.class, AppUpdate.class));
    }
  }

  static Vertx vertx() {
    begin();
    return VERTX.join();
  }

  /** Prepares Vert.x for a quick exit. Call this method just before the JVM exits. */
  public static void end() {
    if (VERTX.isDone() && !VERTX.isCompletedExceptionally()) {
      QuickExit.prepare(VERTX.join());
    }
  }

  private static void runInBackground(Runnable work) {
    new Thread(work, "weft-loader").start();
  }
}
