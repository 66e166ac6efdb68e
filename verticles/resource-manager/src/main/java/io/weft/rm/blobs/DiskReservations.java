package io.weft.rm.blobs;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The disk space that is reserved for files which are being written. Any thread may call. */
final class DiskReservations {
  /** The owner of the ResourceManager's own reservations. No user has this name. */
  static final String OWN_WORK = "";

  /** One file's reservation. It counts from when it is taken until it is closed. */
  final class Reservation {
    private final long bytes;
    private @Nullable String user;

    private Reservation(long bytes) {
      this.bytes = bytes;
    }

    void takeFor(String owner) {
      synchronized (DiskReservations.this) {
        user = owner;
        byUser.merge(owner, bytes, Long::sum);
        takenBytes += bytes;
      }
    }

    void close() {
      synchronized (DiskReservations.this) {
        if (user != null) {
          byUser.merge(user, -bytes, Long::sum);
          byUser.remove(user, 0L);
          closedBytes += bytes;
          user = null;
        }
      }
    }
  }

  private final Map<String, Long> byUser = new HashMap<>();

  /** The totals of all reservations ever taken, and ever closed. */
  private long takenBytes;

  private long closedBytes;

  Reservation prepare(long bytes) {
    return new Reservation(bytes);
  }

  synchronized long bytesOf(String user) {
    return byUser.getOrDefault(user, 0L);
  }

  /** Returns a mark for {@link #bytesSince}. Take the mark before the disk is measured. */
  synchronized long mark() {
    return closedBytes;
  }

  /** The bytes that may have been written since a mark, or may yet be written. */
  synchronized long bytesSince(long mark) {
    return takenBytes - mark;
  }
}
