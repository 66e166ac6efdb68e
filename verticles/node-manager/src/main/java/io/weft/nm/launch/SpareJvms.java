package io.weft.nm.launch;

import io.weft.api.ContainerId;
import io.weft.protocol.document.IoErrors;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps JVMs ready for verticles like those that the node launched last, within memory that the
 * node does not offer to the cluster. Each JVM serves one container. Any thread may call.
 */
final class SpareJvms implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(SpareJvms.class);

  /**
   * A new spare waits this long, so that it does not compete for the cpus with the verticle that is
   * starting.
   */
  private static final long DELAY_MILLIS = 1000;

  interface Factory {
    SpareJvm start(ContainerId id, SpareJvm.Kind kind) throws IOException;
  }

  private final ScheduledExecutorService scheduler =
      Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "weft-spare-jvms"));
  private final Deque<SpareJvm> oldestFirst = new ArrayDeque<>();
  private final long budgetBytes;
  private final Factory factory;
  private long scheduledBytes;

  /**
   * Numbering starts from the clock, since adopted containers keep the ids that an earlier
   * NodeManager gave out.
   */
  private long lastNumber = System.currentTimeMillis();

  SpareJvms(long budgetBytes, Factory factory) {
    this.budgetBytes = budgetBytes;
    this.factory = factory;
  }

  /**
   * Takes a spare of this kind, if there is one. In either case, another spare of the kind is
   * started soon.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The scheduled task logs its own failure.
  synchronized Optional<SpareJvm> take(SpareJvm.Kind kind) {
    if (scheduledBytes + kind.memoryBytes() <= budgetBytes && !scheduler.isShutdown()) {
      scheduledBytes += kind.memoryBytes();
      scheduler.schedule(() -> add(kind), DELAY_MILLIS, TimeUnit.MILLISECONDS);
    }
    Optional<SpareJvm> found = oldestOf(kind);
    found.ifPresent(oldestFirst::remove);
    return found;
  }

  @Override
  public synchronized void close() throws IOException {
    scheduler.shutdownNow();
    while (!oldestFirst.isEmpty()) {
      oldestFirst.remove().destroy();
    }
  }

  private synchronized void add(SpareJvm.Kind kind) {
    scheduledBytes -= kind.memoryBytes();
    if (scheduler.isShutdown()) {
      return;
    }
    try {
      while (heldBytes() + kind.memoryBytes() > budgetBytes) {
        Optional<SpareJvm> unwanted =
            oldestFirst.stream()
                .filter(spare -> !spare.isAlive())
                .findFirst()
                .or(
                    () ->
                        kindToGo(oldestFirst.stream().map(SpareJvm::kind).toList(), kind)
                            .flatMap(this::oldestOf));
        if (unwanted.isEmpty()) {
          return;
        }
        oldestFirst.remove(unwanted.get());
        unwanted.get().destroy();
      }
      // No real container has the epoch 0.
      oldestFirst.add(factory.start(new ContainerId(0, ++lastNumber), kind));
    } catch (IOException e) {
      LOG.warn("cannot keep a spare JVM: {}", IoErrors.describe(e));
    }
  }

  /**
   * Returns the kind whose oldest spare should make room for a newcomer, if any should. A kind's
   * only spare may be waiting for a service that sleeps, so it never yields to another's second.
   */
  static <K> Optional<K> kindToGo(List<K> oldestFirst, K newcomer) {
    return oldestFirst.contains(newcomer)
        ? Optional.empty()
        : oldestFirst.stream()
            .filter(kind -> Collections.frequency(oldestFirst, kind) > 1)
            .findFirst()
            .or(() -> Optional.of(oldestFirst.get(0)));
  }

  private Optional<SpareJvm> oldestOf(SpareJvm.Kind kind) {
    return oldestFirst.stream()
        .filter(spare -> spare.kind().equals(kind) && spare.isAlive())
        .findFirst();
  }

  private long heldBytes() {
    return oldestFirst.stream().mapToLong(spare -> spare.kind().memoryBytes()).sum();
  }
}
