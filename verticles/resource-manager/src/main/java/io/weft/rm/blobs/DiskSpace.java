package io.weft.rm.blobs;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.tenants.DiskCapacity;
import io.weft.journal.membership.QuorumStatus;
import io.weft.rm.settings.ResourceManagerSettings;
import java.nio.file.FileStore;
import java.util.Comparator;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Measures the room for blobs, and shares it among the files that are being written. */
public final class DiskSpace {
  /** One measurement of the disk. Its sizes leave out {@code minFreeDisk}. */
  public final class Measurement {
    private final long mark;
    private final long freeBytes;
    private final long totalBytes;

    private Measurement(long mark, long freeBytes, long totalBytes) {
      this.mark = mark;
      this.freeBytes = freeBytes;
      this.totalBytes = totalBytes;
    }

    /** Unused blobs that will soon be removed count as reserved space, and not as used space. */
    public DiskCapacity roomOf(String user) {
      long lingering = lingeringBytes.getAsLong();
      return new DiskCapacity(
          Math.min(freeBytes + lingering, roomOfMajority()),
          reservations.bytesSince(mark) + lingering,
          reservations.bytesOf(user),
          settings.maxStorageBytes());
    }

    /**
     * Refuses a file for good if it is larger than the disk, and for now if the disk is nearly
     * full.
     */
    void requireDiskFor(long bytes) {
      if (bytes > totalBytes) {
        throw new Refusal(
            Refusal.Kind.TOO_LARGE,
            "%s is more than the %s that the disk of %s has above 'minFreeDisk'"
                .formatted(
                    Sizes.format(bytes), Sizes.format(Math.max(0, totalBytes)), settings.id()));
      }
      if (freeBytes < 0) {
        throw watch.shortage();
      }
    }

    /** Call this once a file has taken its reservation. */
    void requireReservationsFit() {
      if (reservations.bytesSince(mark) > freeBytes) {
        throw watch.shortage();
      }
    }
  }

  private final DiskReservations reservations = new DiskReservations();
  private final ResourceManagerSettings settings;
  private final DiskWatch watch;
  private final BlobStore store;
  private final Supplier<QuorumStatus> status;
  private final LongSupplier lingeringBytes;

  public DiskSpace(
      ResourceManagerSettings settings,
      DiskWatch watch,
      BlobStore store,
      Supplier<QuorumStatus> status,
      LongSupplier lingeringBytes) {
    this.settings = settings;
    this.watch = watch;
    this.store = store;
    this.status = status;
    this.lingeringBytes = lingeringBytes;
  }

  DiskReservations reservations() {
    return reservations;
  }

  public Future<Measurement> measure() {
    long mark = reservations.mark();
    return store.onDisk(
        () -> {
          watch.requireNoStall();
          FileStore disk = watch.fileStore();
          return new Measurement(
              mark,
              disk.getUsableSpace() - settings.minFreeBytes(),
              disk.getTotalSpace() - settings.minFreeBytes());
        });
  }

  /** Reserves space for as long as the ResourceManager's own work, such as a backup, lasts. */
  public <T> Future<T> whileReserved(long bytes, Supplier<Future<T>> work) {
    DiskReservations.Reservation reservation = reservations.prepare(bytes);
    return measure()
        .compose(
            disk -> {
              reservation.takeFor(DiskReservations.OWN_WORK);
              disk.requireReservationsFit();
              return work.get();
            })
        .andThen(done -> reservation.close());
  }

  /** The free space that this member tells the others. It is rounded, so that it seldom changes. */
  public long advertisedRoom() {
    return (watch.roomBytes().orElse(0L) + lingeringBytes.getAsLong()) / Sizes.MIB * Sizes.MIB;
  }

  /** A blob needs room on a majority, whose disks may be smaller than this one. */
  private long roomOfMajority() {
    QuorumStatus now = status.get();
    int copies = now.voterCount() / 2;
    return copies == 0
        ? Long.MAX_VALUE
        : now.members().stream()
            .filter(member -> member.reachable() && !member.name().equals(settings.id()))
            .map(member -> requireNonNull(member.info()).roomBytes())
            .sorted(Comparator.reverseOrder())
            .skip(copies - 1)
            .findFirst()
            // If the others are full or unreachable, copying the blob fails with that reason, and
            // the
            // client may try again.
            .filter(room -> room > 0)
            .orElse(Long.MAX_VALUE);
  }
}
