package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.it.support.BareEngine;
import io.weft.it.support.Figure;
import io.weft.journal.Journal;
import io.weft.journal.LeaderLease;
import io.weft.journal.ThreadLoop;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.raft.JournalSettings;
import io.weft.journal.storage.DiskFolder;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.Grant;
import io.weft.protocol.Keyring;
import io.weft.rm.settings.ResourceManagerSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What a snapshot of a million running containers holds up. The engine and the journal are real,
 * with the default settings, and share this JVM's heap as they do a ResourceManager's.
 */
@Tag("benchmark")
class SnapshotBenchmark {
  private static final int NODES = 10_000;
  private static final int APPS = 1000;
  private static final int CONTAINERS = 1_000_000;
  private static final int BATCH = 2000;
  private static final int SNAPSHOTS = 5;
  private static final long REST_NANOS = 200_000;

  /** The longest of each, in milliseconds. */
  private static final class Waits {
    double pause;
    double commit;
  }

  @TempDir Path folder;
  private final Deque<Grant> running = new ArrayDeque<>();
  private List<Entry> decided = new ArrayList<>();
  private BareEngine cluster;
  private LeaderLease lease;

  @Test
  void aMillionContainers() throws IOException {
    JournalSettings settings =
        ResourceManagerSettings.read(Files.writeString(folder.resolve("rm.yaml"), "dataDir: ."))
            .journal(new Keyring(new ClusterKey(new byte[32])));
    List<Waits> during = new ArrayList<>();
    List<Waits> between = new ArrayList<>();
    try (Member member = new Member(settings)) {
      lease = member.lease.join();
      fill();
      while (during.size() < SNAPSHOTS) {
        during.add(churnUntil(replacementOf(fileKey())));
        between.add(churnUntil(appends(settings.appendsPerSnapshot() / 10)));
      }
      commit().join();
    }
    record("Longest pause in deciding", during, between, waits -> waits.pause);
    record("Longest wait for a commit", during, between, waits -> waits.commit);

    long start = System.nanoTime();
    try (Member member = new Member(settings)) {
      ClusterState read = member.lease.join().state();
      Figure.cost(
              "Reading a journal of 1,000,000 containers back",
              "s",
              (System.nanoTime() - start) / 1e9)
          .record();
      assertThat(read.apps().stream().mapToInt(app -> app.containers().liveCount()).sum())
          .isEqualTo(CONTAINERS);
      assertThat(read.snapshot().equals(lease.state().snapshot())).as("the same state").isTrue();
    }
  }

  private void fill() {
    cluster =
        new BareEngine(
            lease.state(),
            "fair",
            NODES,
            100,
            EngineLimits.DEFAULT,
            entries -> decided.addAll(entries));
    IntStream.range(0, APPS).forEach(app -> cluster.submit(10 * CONTAINERS / APPS));
    while (running.size() < CONTAINERS) {
      running.addAll(cluster.start(BATCH));
      commit().join();
    }
  }

  /** Replaces one container after another, and as in a ResourceManager, waits for no commit. */
  private Waits churnUntil(BooleanSupplier done) {
    Waits longest = new Waits();
    long turnNanos = System.nanoTime();
    while (!done.getAsBoolean()) {
      long sentNanos = System.nanoTime();
      CompletableFuture<Long> committed = commit().thenApply(index -> System.nanoTime());
      do {
        cluster.end(running.remove(), BareEngine.SUCCESS);
        running.addAll(cluster.start(1));
        LockSupport.parkNanos(REST_NANOS);
        long now = System.nanoTime();
        longest.pause = Math.max(longest.pause, (now - turnNanos) / 1e6);
        turnNanos = now;
      } while (!committed.isDone());
      longest.commit = Math.max(longest.commit, (committed.join() - sentNanos) / 1e6);
    }
    return longest;
  }

  private CompletableFuture<?> commit() {
    List<Entry> batch = decided;
    decided = new ArrayList<>();
    return lease.append(batch);
  }

  private BooleanSupplier replacementOf(Object file) {
    return () -> !fileKey().equals(file);
  }

  private static BooleanSupplier appends(int count) {
    AtomicInteger left = new AtomicInteger(count);
    return () -> left.getAndDecrement() == 0;
  }

  private Object fileKey() {
    try {
      return Files.readAttributes(folder.resolve("journal"), BasicFileAttributes.class).fileKey();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void record(
      String what, List<Waits> during, List<Waits> between, ToDoubleFunction<Waits> millis) {
    Figure.cost(
            what + ", through a snapshot of 1,000,000 containers",
            "ms",
            during.stream().mapToDouble(millis).toArray())
        .against("with no snapshot", between.stream().mapToDouble(millis).toArray())
        .record();
  }

  private final class Member implements Journal.Listener, AutoCloseable {
    final CompletableFuture<LeaderLease> lease = new CompletableFuture<>();
    private final ThreadLoop thread = new ThreadLoop();
    private final MemberInfo info;
    private final Journal journal;

    Member(JournalSettings settings) throws IOException {
      info =
          new MemberInfo(
              settings.name(),
              false,
              "",
              "",
              0,
              "",
              0,
              List.of(),
              Map.of(),
              0,
              DaemonVersion.CURRENT,
              "",
              null);
      journal = new Journal(settings, new DiskFolder(folder), thread, new Random());
      journal.start(PeerTransport.NONE, this);
    }

    @Override
    public MemberInfo memberInfo() {
      return info;
    }

    @Override
    public void elected(LeaderLease begun) {
      lease.complete(begun);
    }

    @Override
    public void changed(QuorumStatus status) {}

    @Override
    public void failed(Throwable cause) {
      lease.completeExceptionally(cause);
    }

    @Override
    public void close() {
      journal.close().join();
      thread.close();
    }
  }
}
