package io.weft.protocol;

/** One thread and its clocks. Code that knows no other can run on a simulator's virtual time. */
public interface Loop {
  /** Runs a task on the thread, after those that wait already. Any thread may call this. */
  void execute(Runnable task);

  void after(long millis, Runnable task);

  /** Runs slow work on some other thread. */
  void offload(Runnable work);

  /** Never goes back, and goes on while the process is paused. */
  long uptimeMillis();

  long wallMillis();
}
