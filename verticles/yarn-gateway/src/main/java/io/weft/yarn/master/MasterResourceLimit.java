package io.weft.yarn.master;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Lets YARN's masters hold half of the nodes' memory, first come first served, so that they leave
 * room for their work. Any thread may call.
 */
public final class MasterResourceLimit {
  private record Claim(long bytes, Runnable admit) {}

  /** One master's right to claim room. */
  public final class Ticket {
    private boolean released;

    /** Also voids a later claim, since an app can end while its master is still starting. */
    public void release() {
      synchronized (MasterResourceLimit.this) {
        released = true;
        holders.remove(this);
        waiting.remove(this);
        admitWaiting();
      }
    }

    /**
     * {@code admit} must not block. One that {@code has} its master already is admitted at once.
     */
    void claim(long bytes, boolean has, Runnable admit) {
      synchronized (MasterResourceLimit.this) {
        if (released) {
          return;
        }
        if (has) {
          holders.put(this, bytes);
          admit.run();
        } else {
          waiting.put(this, new Claim(bytes, admit));
          admitWaiting();
        }
      }
    }
  }

  private final Map<Ticket, Long> holders = new HashMap<>();
  private final Map<Ticket, Claim> waiting = new LinkedHashMap<>();
  private long clusterBytes;

  public Ticket ticket() {
    return new Ticket();
  }

  public synchronized void resize(long bytes) {
    clusterBytes = bytes;
    admitWaiting();
  }

  private void admitWaiting() {
    long held = holders.values().stream().mapToLong(Long::longValue).sum();
    for (Iterator<Map.Entry<Ticket, Claim>> line = waiting.entrySet().iterator();
        line.hasNext(); ) {
      Map.Entry<Ticket, Claim> first = line.next();
      held += first.getValue().bytes();
      if (!holders.isEmpty() && held > clusterBytes / 2) {
        return;
      }
      holders.put(first.getKey(), first.getValue().bytes());
      first.getValue().admit().run();
      line.remove();
    }
  }
}
