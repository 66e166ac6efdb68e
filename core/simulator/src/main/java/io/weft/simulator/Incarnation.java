package io.weft.simulator;

import io.weft.protocol.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * One run of a process, from its start to its crash. Nothing of it runs while it is paused, or ever
 * after.
 */
final class Incarnation {
  private final Timeline time;
  private final List<Runnable> heldBack = new ArrayList<>();
  private boolean paused;
  private boolean over;

  Incarnation(Timeline time) {
    this.time = time;
  }

  boolean isOver() {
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
    List<Runnable> due = List.copyOf(heldBack);
    heldBack.clear();
    due.forEach(this::run);
  }

  /** A thread of this process. It keeps its own order, and now and then falls behind the others. */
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
        return time.nowMillis();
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
      heldBack.add(task);
    } else if (!over) {
      task.run();
    }
  }
}
