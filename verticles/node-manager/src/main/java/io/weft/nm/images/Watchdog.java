package io.weft.nm.images;

import io.weft.api.Durations;
import io.weft.api.Sizes;
import io.weft.cluster.host.DiskTask;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Watches one step of a pull, and throws once the step is unwanted, stalled or overdue. */
final class Watchdog implements DiskTask {
  /** For a step that cannot stall. A download may go on for as long as it grows. */
  private static final Duration MAX_STEP = Duration.ofHours(1);

  private static final long MIN_GROWTH_BYTES = 30 * Sizes.KIB;
  private static final long MIN_PAUSE_NANOS = Duration.ofMillis(300).toNanos();

  /** Measuring a large tree is slow, and may take a fifth of the time. */
  private static final int PAUSES_PER_MEASURING = 4;

  /** Is told a folder's size, and may end the step by throwing. */
  interface Meter {
    void accept(long bytes) throws PullFailure;
  }

  private final DiskTask requireWanted;
  private final LongSupplier nanoClock;
  private final long beganNanos;
  private @Nullable Duration stall;
  private @Nullable Path folder;
  private Meter meter = bytes -> {};
  private long dueNanos;
  private long grewNanos;
  private long grewToBytes;

  Watchdog(DiskTask requireWanted, LongSupplier nanoClock) {
    this.requireWanted = requireWanted;
    this.nanoClock = nanoClock;
    this.beganNanos = nanoClock.getAsLong();
    this.dueNanos = beganNanos + MIN_PAUSE_NANOS;
    this.grewNanos = beganNanos;
  }

  /**
   * Ends the step if its folder hardly grows for this long, or if it has none and takes as long.
   */
  Watchdog stallingAfter(Duration limit) {
    stall = limit;
    return this;
  }

  Watchdog measuring(Path growing, Meter sizes) {
    folder = growing;
    meter = sizes;
    return this;
  }

  @Override
  public void run() throws IOException {
    requireWanted.run();
    long now = nanoClock.getAsLong();
    if (stall == null && now - beganNanos > MAX_STEP.toNanos()) {
      throw new PullFailure(
          PullFailure.Kind.UNSUITABLE, "it takes longer than " + Durations.format(MAX_STEP));
    }
    if (folder != null && now - dueNanos >= 0) {
      measure(folder, now);
    }
    if (stall != null && now - grewNanos > stall.toNanos()) {
      throw new PullFailure(
          PullFailure.Kind.TRANSIENT,
          "the transfer has stalled: the registry sent less than %s in %s"
              .formatted(Sizes.format(MIN_GROWTH_BYTES), Durations.format(stall)));
    }
  }

  private void measure(Path growing, long sinceNanos) throws IOException {
    long bytes = ImageFolder.bytesOf(growing, requireWanted);
    meter.accept(bytes);
    long now = nanoClock.getAsLong();
    dueNanos = now + Math.max(MIN_PAUSE_NANOS, PAUSES_PER_MEASURING * (now - sinceNanos));
    if (Math.abs(bytes - grewToBytes) >= MIN_GROWTH_BYTES) {
      grewToBytes = bytes;
      grewNanos = now;
    }
  }
}
