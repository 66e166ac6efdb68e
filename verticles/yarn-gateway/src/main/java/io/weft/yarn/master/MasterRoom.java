package io.weft.yarn.master;

import io.weft.api.AppId;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Lets YARN's masters hold half of the nodes' memory, first come first served, so that they leave
 * room for their work. Any thread may call.
 */
public final class MasterRoom {
  private record Claim(long bytes, Runnable admit) {}

  private final Map<AppId, Long> holders = new HashMap<>();
  private final Map<AppId, Claim> waiting = new LinkedHashMap<>();
  private long clusterBytes;

  public synchronized void resize(long bytes) {
    clusterBytes = bytes;
    admitWaiting();
  }

  public synchronized void release(AppId app) {
    holders.remove(app);
    waiting.remove(app);
    admitWaiting();
  }

  /** {@code admit} must not block. One that {@code has} its master already is admitted at once. */
  synchronized void claim(AppId app, long bytes, boolean has, Runnable admit) {
    if (has) {
      holders.put(app, bytes);
      admit.run();
    } else {
      waiting.put(app, new Claim(bytes, admit));
      admitWaiting();
    }
  }

  private void admitWaiting() {
    long held = holders.values().stream().mapToLong(Long::longValue).sum();
    for (Iterator<Map.Entry<AppId, Claim>> line = waiting.entrySet().iterator(); line.hasNext(); ) {
      Map.Entry<AppId, Claim> first = line.next();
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
