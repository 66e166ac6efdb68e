package io.weft.nm.logs;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.vertx.junit5.VertxExtension;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.protocol.Loop;
import io.weft.protocol.logs.LogStream;
import io.weft.protocol.session.NodeOrder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(VertxExtension.class)
class ReaderLeasesTest {
  private static final AppId APP = new AppId(1);
  private static final int LEASE_SECONDS = (int) NodeOrder.ReaderAttached.LEASE.toSeconds();
  private static final int MAX_BYTES = 1 << 20;

  private final Deque<Runnable> timers = new ArrayDeque<>();
  private WorkerExecutor worker;
  private Path logs;
  private LogFile log;
  private ReaderLeases leases;

  private final class ManualLoop implements Loop {
    @Override
    public void execute(Runnable task) {
      task.run();
    }

    @Override
    public void after(long millis, Runnable task) {
      timers.add(task);
    }

    @Override
    public void offload(Runnable work) {
      work.run();
    }

    @Override
    public long uptimeMillis() {
      return 0;
    }

    @Override
    public long wallMillis() {
      return 0;
    }
  }

  @BeforeEach
  void attach(Vertx vertx, @TempDir Path root) throws IOException {
    worker = vertx.createSharedWorkerExecutor("readers", 1);
    logs = Files.createDirectory(root.resolve("logs"));
    log = new LogFile(logs, APP, new ContainerId(1, 2), LogStream.STDOUT);
    Files.write(log.path(), new byte[4 * MAX_BYTES]);
    leases = new ReaderLeases(new ManualLoop(), worker, logs);
    leases.sessionChanged(true);
    leases.renew(APP);
  }

  @Test
  void rotationKeepsWhatTheReaderHasNotPrintedUntilTheReaderIsGone() throws IOException {
    assertThat(firstByteAfter(LEASE_SECONDS - 1)).isZero();
    log.markPrinted(MAX_BYTES);
    leases.renew(APP);

    assertThat(firstByteAfter(LEASE_SECONDS - 1)).isEqualTo(MAX_BYTES);
    assertThat(firstByteAfter(1)).isGreaterThan(3 * MAX_BYTES);
    assertThat(logs.resolveSibling("readers")).isEmptyDirectory();
  }

  @Test
  void aLeaseOutlastsAnOutageOfTheResourceManager() throws IOException {
    leases.sessionChanged(false);
    assertThat(firstByteAfter((int) ReaderLeases.LEASE_WHILE_OFFLINE.toSeconds() - 1)).isZero();

    leases.sessionChanged(true);

    assertThat(firstByteAfter(LEASE_SECONDS - 1)).isZero();
    assertThat(firstByteAfter(1)).isPositive();
  }

  @Test
  void theNextNodeManagerKeepsALeaseAndEndsIt() throws IOException {
    assertThat(firstByteAfter(0)).isZero();
    timers.clear();

    leases = new ReaderLeases(new ManualLoop(), worker, logs);
    leases.adopt().await();
    leases.sessionChanged(true);

    assertThat(firstByteAfter(LEASE_SECONDS - 1)).isZero();
    assertThat(firstByteAfter(1)).isPositive();
  }

  private long firstByteAfter(int seconds) throws IOException {
    IntStream.range(0, seconds).forEach(second -> timers.remove().run());
    worker.executeBlocking(() -> true).await();
    log.rotate(MAX_BYTES);
    return log.read(0, 1).offset();
  }
}
