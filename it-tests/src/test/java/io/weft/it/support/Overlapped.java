package io.weft.it.support;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The body of a test that mostly waits. It begins with its class, with a {@link Weft} of its own,
 * and runs beside the other tests. The class's last test gives its result.
 */
public final class Overlapped implements BeforeAllCallback, AfterAllCallback {
  /** The order of the test that calls {@link #await}. */
  public static final int LAST = Integer.MAX_VALUE;

  private final FutureTask<Void> result;
  private final Thread thread;

  /** What a test would do. */
  public interface Body {
    void run(Weft weft) throws Exception;
  }

  public Overlapped(Body body) {
    result =
        new FutureTask<>(
            () -> {
              try (Weft weft = new Weft()) {
                body.run(weft);
              }
              return null;
            });
    thread = new Thread(result, "overlapped test");
  }

  /** Waits for the body's end, and throws what it threw. */
  public void await() throws Throwable {
    try {
      result.get();
    } catch (ExecutionException e) {
      throw e.getCause();
    }
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    thread.start();
  }

  @Override
  public void afterAll(ExtensionContext context) throws InterruptedException {
    thread.join();
  }
}
