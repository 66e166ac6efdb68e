package io.weft.simulator;

import io.weft.protocol.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * One run of a daemon's process, from its start to its end. Its tasks wait while it is paused, and
 * are dropped once it has ended.
 */
final class Incarnation {
  private final Timeline time;
  private final List<Runnable> deferred = new ArrayList<>();
  private final LongSupplier wallClock;
  private boolean paused;
  private boolean over;

  Incarnation(Timeline time, LongSupplier wallClock) {
    this.wallClock = wallClock;
    this.time = time;
  }

  boolean hasEnded() {
    return over;
  }

  boolean isPaused() {
    return paused;
  }

  void end() {
    over = true;
  }

  void pause() {
    paused = true;
  }

  void resume() {
    paused = false;
    List<Runnable> due = List.copyOf(deferred);
    deferred.clear();
    due.forEach(this::run);
  }

  /**
   * Creates a thread of this process. The thread runs its tasks in order, and now and then falls
   * behind other threads.
   */
  Loop newThread() {
    return new Loop() {
      private final Deque<Runnable> tasks = new ArrayDeque<>();

      @Override
      public void execute(Runnable task) {
        tasks.add(task);
        if (tasks.size() == 1) {
          after(time.chance(0.05) ? time.random().nextInt(5) : 0, this::drain);
        }
      }

      @Override
      public void after(long millis, Runnable task) {
        time.after(millis, () -> run(task));
      }

      @Override
      public void offload(Runnable work) {
        after(time.random().nextInt(time.chance(0.1) ? 1000 : 10), work);
      }

      @Override
      public long uptimeMillis() {
        return time.nowMillis();
      }

      @Override
      public long wallMillis() {
        return wallClock.getAsLong();
      }

      private void drain() {
        for (; !over && !tasks.isEmpty(); tasks.remove()) {
          tasks.element().run();
        }
      }
    };
  }

  private void run(Runnable task) {
    if (paused) {
      deferred.add(task);
    } else if (!over) {
      task.run();
    }
  }
}
