package io.weft.journal;

import io.weft.protocol.Loop;
import java.util.function.Consumer;

/**
 * The journal's loop, which stops at the first failure. After a task has thrown, no other task
 * runs, because the disk may no longer agree with memory.
 */
final class GuardedLoop implements Loop {
  private final Loop loop;
  private Runnable afterEach = () -> {};
  private Consumer<Throwable> onFailure = cause -> {};
  private volatile boolean stopped;

  GuardedLoop(Loop loop) {
    this.loop = loop;
  }

  /** Sets the callbacks. Call this before submitting any task. */
  void watch(Runnable afterEachTask, Consumer<Throwable> onFirstFailure) {
    afterEach = afterEachTask;
    onFailure = onFirstFailure;
  }

  /** Stops the loop, and returns whether it was still running. */
  synchronized boolean stop() {
    boolean wasRunning = !stopped;
    stopped = true;
    return wasRunning;
  }

  @Override
  public void execute(Runnable task) {
    loop.execute(() -> run(task, afterEach));
  }

  @Override
  public void after(long millis, Runnable task) {
    loop.after(millis, () -> run(task, afterEach));
  }

  @Override
  public void offload(Runnable work) {
    loop.offload(() -> run(work, () -> {}));
  }

  @Override
  public long uptimeMillis() {
    return loop.uptimeMillis();
  }

  @Override
  public long wallMillis() {
    return loop.wallMillis();
  }

  private void run(Runnable task, Runnable then) {
    try {
      if (!stopped) {
        task.run();
        then.run();
      }
    } catch (RuntimeException | Error e) {
      if (stop()) {
        onFailure.accept(e);
      }
    }
  }
}
