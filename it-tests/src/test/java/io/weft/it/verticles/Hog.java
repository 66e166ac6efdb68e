package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Churns memory, or takes one kind of it until it dies. */
public final class Hog extends VerticleBase {
  private static final int MIB = 1 << 20;

  private final List<Object> kept = new ArrayList<>();

  @Override
  public Future<?> start() {
    vertx.eventBus().consumer("heap", go -> keep(() -> new byte[MIB]));
    vertx.eventBus().consumer("direct", go -> keep(() -> ByteBuffer.allocateDirect(MIB)));
    vertx.eventBus().consumer("native", go -> spawnHog());
    return vertx
        .eventBus()
        .consumer(
            "churn",
            go ->
                vertx
                    .executeBlocking(Hog::churn)
                    .onComplete(go::reply, cause -> go.fail(1, cause.toString())))
        .completion();
  }

  /** Several times the limit passes through both, while half the heap stays in use. */
  private static String churn() {
    Object[] live = new Object[(int) (Runtime.getRuntime().maxMemory() / MIB / 2)];
    for (int n = 0; n < 1500; n++) {
      live[n % live.length] = new byte[MIB];
      ByteBuffer.allocateDirect(MIB).put((byte) n);
    }
    return "survived";
  }

  private void keep(Supplier<Object> more) {
    while (kept.size() < 10_000) {
      kept.add(more.get());
    }
  }

  /** Memory that the JVM does not count, as a native library's is. */
  private void spawnHog() {
    try {
      kept.add(new ProcessBuilder("tail", "/dev/zero").start());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
