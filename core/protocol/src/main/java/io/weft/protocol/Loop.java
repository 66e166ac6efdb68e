package io.weft.protocol;

/**
 * An event loop: one thread, with its timers and clocks. Code that uses no other thread or clock
 * can run on the simulator's virtual time.
 */
public interface Loop {
  /**
   * Runs a task on the loop's thread, after the tasks that already wait. Any thread may call this.
   */
  void execute(Runnable task);

  void after(long millis, Runnable task);

  /** Runs slow work on some other thread. */
  void offload(Runnable work);

  /** A monotonic clock, which keeps running while the process is paused. */
  long uptimeMillis();

  long wallMillis();
}
