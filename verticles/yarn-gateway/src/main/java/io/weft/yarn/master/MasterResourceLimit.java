package io.weft.yarn.master;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The AM limit: AMs may hold half of the nodes' memory, so that the rest is left for their workers.
 * They are admitted first come, first served. Any thread may call.
 */
public final class MasterResourceLimit {
  private record Waiter(long bytes, Runnable admit) {}

  /** One app's place under the limit. */
  public final class Permit {
    private boolean released;

    /**
     * Frees the memory. A later acquire does nothing, as an app can end while its master starts.
     */
    public void release() {
      synchronized (MasterResourceLimit.this) {
        released = true;
        holders.remove(this);
        waiting.remove(this);
        admitWaiting();
      }
    }

    /**
     * Runs {@code admit}, which must not block, once the memory is free. An app whose AM is {@code
     * alreadyRequested} is admitted at once.
     */
    void acquire(long bytes, boolean alreadyRequested, Runnable admit) {
      synchronized (MasterResourceLimit.this) {
        if (released) {
          return;
        }
        if (alreadyRequested) {
          holders.put(this, bytes);
          admit.run();
        } else {
          waiting.put(this, new Waiter(bytes, admit));
          admitWaiting();
        }
      }
    }
  }

  private final Map<Permit, Long> holders = new HashMap<>();
  private final Map<Permit, Waiter> waiting = new LinkedHashMap<>();
  private long clusterBytes;

  public Permit permit() {
    return new Permit();
  }

  public synchronized void resize(long bytes) {
    clusterBytes = bytes;
    admitWaiting();
  }

  private void admitWaiting() {
    long held = holders.values().stream().mapToLong(Long::longValue).sum();
    for (Iterator<Map.Entry<Permit, Waiter>> queue = waiting.entrySet().iterator();
        queue.hasNext(); ) {
      Map.Entry<Permit, Waiter> first = queue.next();
      held += first.getValue().bytes();
      if (!holders.isEmpty() && held > clusterBytes / 2) {
        return;
      }
      holders.put(first.getKey(), first.getValue().bytes());
      first.getValue().admit().run();
      queue.remove();
    }
  }
}
