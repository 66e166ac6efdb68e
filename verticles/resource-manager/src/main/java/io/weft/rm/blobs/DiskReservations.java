package io.weft.rm.blobs;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The room that is set aside for files which are being written. Any thread may call. */
final class DiskReservations {
  /** Stands for the ResourceManager itself, which no user's name can. */
  static final String OWN_WORK = "";

  /** One file's room. It counts from when it is taken until it is closed. */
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

  /** These two only rise. */
  private long takenBytes;

  private long closedBytes;

  Reservation prepare(long bytes) {
    return new Reservation(bytes);
  }

  synchronized long bytesOf(String user) {
    return byUser.getOrDefault(user, 0L);
  }

  /** Take it before the disk is measured, for {@link #bytesSince}. */
  synchronized long mark() {
    return closedBytes;
  }

  /** All that may have been written since a mark, or may still be. */
  synchronized long bytesSince(long mark) {
    return takenBytes - mark;
  }
}
