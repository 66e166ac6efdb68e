package io.weft.journal;

import io.weft.protocol.Loop;
import java.util.List;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The thread on which a journal runs and writes, apart from every event loop and shared pool. */
public final class ThreadLoop implements Loop, AutoCloseable {
  private final ScheduledThreadPoolExecutor thread = pool("weft-journal", 1);

  /** One may be writing a snapshot when a takeover needs the other. */
  private final ScheduledThreadPoolExecutor helpers = pool("weft-snapshots", 2);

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
    helpers.execute(work);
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
      for (ScheduledThreadPoolExecutor pool : List.of(thread, helpers)) {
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
