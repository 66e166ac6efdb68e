package io.weft.server;

import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a daemon's process alive until a signal or a fatal error. */
public final class Foreground {
  private static final Logger LOG = LoggerFactory.getLogger(Foreground.class);

  private final BlockingQueue<Throwable> fatal = new LinkedBlockingQueue<>(1);

  /**
   * Create this before the daemon's parts, so that the process exits only after they have stopped.
   */
  public Foreground(Teardown teardown) {
    teardown.add(
        () -> {
          // A signal is the normal way to stop a daemon, so exit with 0 and not 130 or 143.
          if (teardown.wasSignalled()) {
            Runtime.getRuntime().halt(0);
          }
        });
  }

  public void fail(Throwable cause) {
    if (fatal.offer(cause)) {
      LOG.error("the ResourceManager cannot go on", cause);
    }
  }

  /** Waits for a fatal error. A signal ends the process instead. */
  public Refusal awaitFailure() throws InterruptedException {
    return Refusal.failed("stopped after a fatal error: " + IoErrors.describe(fatal.take()));
  }
}
