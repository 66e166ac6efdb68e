package io.weft.rm.blobs;

import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.protocol.document.IoErrors;
import io.weft.rm.settings.ResourceManagerSettings;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a ResourceManager alive while its disk fills. When the disk is nearly full, new apps and
 * files are refused. If the disk fills all the same, the journal waits for room, and acknowledges
 * nothing meanwhile. Any thread may call.
 */
public final class DiskWatch {
  private static final Logger LOG = LoggerFactory.getLogger(DiskWatch.class);
  private static final long POLL_MILLIS = 1000;
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** A write that has not failed again for so long has gone through. */
  private static final long STALL_OVER_NANOS = 3 * RETRY_NANOS;

  private static final Duration LONGEST_STALL = Duration.ofDays(1);

  private final ResourceManagerSettings settings;
  private volatile @Nullable FileStore fileStore;
  private volatile long freeBytes = Long.MAX_VALUE;
  private volatile long failedAtNanos = System.nanoTime() - STALL_OVER_NANOS;
  private volatile long stalledSinceNanos;
  private volatile boolean stopping;

  public DiskWatch(ResourceManagerSettings settings) {
    this.settings = settings;
  }

  /** If a write failed because the disk is full, blocks for a moment and says whether to retry. */
  public boolean awaitRoom(IOException failure) {
    if (stopping || !IoErrors.isDiskFull(failure)) {
      return false;
    }
    if (stall().isEmpty()) {
      stalledSinceNanos = System.nanoTime();
      LOG.error("the disk of {} is full, and the journal waits for room", settings.dataDir());
    }
    failedAtNanos = System.nanoTime();
    LockSupport.parkNanos(RETRY_NANOS);
    return System.nanoTime() - stalledSinceNanos < LONGEST_STALL.toNanos();
  }

  public void stopWaiting() {
    stopping = true;
  }

  /** The answer to every request while the journal waits. */
  public Optional<Refusal> stall() {
    return System.nanoTime() - failedAtNanos >= STALL_OVER_NANOS
        ? Optional.empty()
        : Optional.of(
            Refusal.unavailable(
                "the disk of %s (%s) is full; containers keep running, and it carries on once there is room"
                    .formatted(settings.id(), settings.dataDir())));
  }

  public void requireNoStall() {
    Optional<Refusal> stall = stall();
    if (stall.isPresent()) {
      throw stall.get();
    }
  }

  /** Refuses new work that would leave less than {@code minFreeDisk}. */
  public void requireRoom(long bytes) {
    requireNoStall();
    if (freeBytes - bytes < settings.minFreeBytes()) {
      throw shortage();
    }
  }

  public Optional<String> alert() {
    return freeBytes < settings.minFreeBytes()
        ? Optional.of(shortage().getMessage())
        : Optional.empty();
  }

  /**
   * Warns the operators while there is still room, since uploads stop just short of {@code
   * minFreeDisk}.
   */
  public Optional<String> warning() {
    long warnBytes = 2 * settings.minFreeBytes();
    return freeBytes < warnBytes
        ? Optional.of(
            "the disk of %s (%s) has less than %s free, which is twice 'minFreeDisk'"
                .formatted(settings.id(), settings.dataDir(), Sizes.format(warnBytes)))
        : stall().map(Refusal::getMessage);
  }

  /** The free space above {@code minFreeDisk}, as last measured. */
  public Optional<Long> roomBytes() {
    return freeBytes == Long.MAX_VALUE
        ? Optional.empty()
        : Optional.of(freeBytes - settings.minFreeBytes());
  }

  /** Finding the file store reads the table of mounts, so the result is cached. This blocks. */
  FileStore fileStore() throws IOException {
    FileStore known = fileStore;
    if (known == null) {
      known = Files.getFileStore(settings.dataDir());
      fileStore = known;
    }
    return known;
  }

  /** Runs until the calling verticle is undeployed. */
  public void watch(Vertx vertx) {
    vertx
        .executeBlocking(() -> fileStore().getUsableSpace(), false)
        .onSuccess(
            free -> {
              boolean wasShort = alert().isPresent();
              freeBytes = free;
              if (alert().isPresent() != wasShort) {
                LOG.warn("{}", alert().orElse("the disk has room again"));
              }
            })
        .onComplete(done -> vertx.setTimer(POLL_MILLIS, due -> watch(vertx)));
  }

  Refusal shortage() {
    return Refusal.unavailable(
        "the disk of %s (%s) is nearly full, so it takes no apps or files that would leave it less than %s ('minFreeDisk')"
            .formatted(settings.id(), settings.dataDir(), Sizes.format(settings.minFreeBytes())));
  }
}
