package io.weft.rm.blobs;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.tenants.DiskCapacity;
import io.weft.journal.membership.QuorumStatus;
import io.weft.rm.settings.ManagerSettings;
import java.nio.file.FileStore;
import java.util.Comparator;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Measures the room for blobs, and shares it among the files that are being written. */
public final class DiskSpace {
  /** One look at the disk. Its sizes leave out {@code minFreeDisk}. */
  public final class Measurement {
    private final long mark;
    private final long freeBytes;
    private final long totalBytes;

    private Measurement(long mark, long freeBytes, long totalBytes) {
      this.mark = mark;
      this.freeBytes = freeBytes;
      this.totalBytes = totalBytes;
    }

    /** Blobs that are about to go count as files that are being written: they may be gone soon. */
    public DiskCapacity roomOf(String user) {
      long lingering = lingeringBytes.getAsLong();
      return new DiskCapacity(
          Math.min(freeBytes + lingering, roomOfMajority()),
          reservations.bytesSince(mark) + lingering,
          reservations.bytesOf(user),
          settings.maxStorageBytes());
    }

    /** Refuses a file for good if not even an empty disk had room, and for now if it is short. */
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

    /** Call it once a file has taken its reservation. */
    void requireReservationsFit() {
      if (reservations.bytesSince(mark) > freeBytes) {
        throw watch.shortage();
      }
    }
  }

  private final DiskReservations reservations = new DiskReservations();
  private final ManagerSettings settings;
  private final DiskWatch watch;
  private final BlobStore store;
  private final Supplier<QuorumStatus> status;
  private final LongSupplier lingeringBytes;

  public DiskSpace(
      ManagerSettings settings,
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

  /** Holds room for the ResourceManager's own work, such as a backup, for as long as that lasts. */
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

  /** What this member tells the others. It is rounded, so that it is seldom news. */
  public long advertisedRoom() {
    return (watch.roomBytes() + lingeringBytes.getAsLong()) / Sizes.MIB * Sizes.MIB;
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
            // If they are short or silent, the copying says so, and may be tried again.
            .filter(room -> room > 0)
            .orElse(Long.MAX_VALUE);
  }
}
