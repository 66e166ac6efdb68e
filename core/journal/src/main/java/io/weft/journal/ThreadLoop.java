package io.weft.journal;

import io.weft.protocol.Loop;
import java.util.List;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The thread on which a journal runs and writes. It is separate from every event loop and shared
 * pool.
 */
public final class ThreadLoop implements Loop, AutoCloseable {
  private final ScheduledThreadPoolExecutor thread = pool("weft-journal", 1);

  /** There are two threads, since a takeover may need one while the other writes a snapshot. */
  private final ScheduledThreadPoolExecutor background = pool("weft-snapshots", 2);

  @Override
  public void execute(Runnable task) {
    thread.execute(task);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The journal's tasks handle their own failures.
  public void after(long millis, Runnable task) {
    thread.schedule(task, millis, TimeUnit.MILLISECONDS);
  }

  @Override
  public void offload(Runnable work) {
    background.execute(work);
  }

  @Override
  public long uptimeMillis() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  @Override
  public long wallMillis() {
    return System.currentTimeMillis();
  }

  /** Lets the tasks that are due finish, and drops the timers. */
  @Override
  public void close() {
    try {
      for (ScheduledThreadPoolExecutor pool : List.of(thread, background)) {
        pool.shutdown();
        pool.awaitTermination(10, TimeUnit.SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static ScheduledThreadPoolExecutor pool(String name, int threads) {
    ScheduledThreadPoolExecutor pool =
        new ScheduledThreadPoolExecutor(
            threads, task -> new Thread(task, name), new ThreadPoolExecutor.DiscardPolicy());
    pool.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return pool;
  }
}
