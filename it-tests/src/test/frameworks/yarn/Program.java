import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/** What the programs in this folder share. */
final class Program {
  private static final Duration INTERVAL = Duration.ofMillis(20);
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  interface Body {
    void run() throws Exception;
  }

  private Program() {}

  /** Hadoop's threads would keep the JVM alive, even after a failure. */
  static void runAndExit(Body body) {
    try {
      body.run();
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  /** Hadoop's protocols have no way to wait, so its users poll. */
  static void await(Callable<Boolean> condition) throws Exception {
    long end = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.call()) {
      if (System.nanoTime() > end) {
        throw new TimeoutException();
      }
      LockSupport.parkNanos(INTERVAL.toNanos());
    }
  }
}
