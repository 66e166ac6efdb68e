package io.weft.nm.files;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Lets each user have a few pieces of slow work under way at a time. Further work waits in that
 * user's own queue, and holds up nobody else. Use it on the node's context.
 */
final class PerUserLimiter {
  private static final class UserQueue {
    final Deque<Promise<Void>> waiting = new ArrayDeque<>();
    int running;
  }

  private final Map<String, UserQueue> queues = new HashMap<>();
  private final int maxPerUser;

  PerUserLimiter(int maxPerUser) {
    this.maxPerUser = maxPerUser;
  }

  <T> Future<T> run(String user, Supplier<Future<T>> work) {
    UserQueue queue = queues.computeIfAbsent(user, first -> new UserQueue());
    Promise<Void> turn = Promise.promise();
    queue.waiting.add(turn);
    advance(user, queue);
    return turn.future()
        .compose(now -> work.get())
        .andThen(
            done -> {
              queue.running--;
              advance(user, queue);
            });
  }

  private void advance(String user, UserQueue queue) {
    if (queue.running < maxPerUser && !queue.waiting.isEmpty()) {
      queue.running++;
      queue.waiting.remove().complete();
    } else if (queue.running == 0) {
      queues.remove(user);
    }
  }
}
