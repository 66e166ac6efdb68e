package io.weft.engine.tenants;

import org.jspecify.annotations.Nullable;

/**
 * The state of the disk at the time of one user's request. Like time, it is an input of the engine.
 *
 * @param freeBytes the free room above {@code minFreeDisk}
 * @param reservedBytes the full size of all files that are being written; any part of them may be
 *     on the disk already
 * @param ownReservedBytes this user's part of {@code reservedBytes}
 * @param fixedQuota {@code users.maxStorage}, if that is set
 */
public record DiskCapacity(
    long freeBytes, long reservedBytes, long ownReservedBytes, @Nullable Long fixedQuota) {
  /**
   * The user's quota. Unless the quota is fixed, a user may hold half of the room that other users
   * leave. So the next user always finds some room, on a disk of any size and whatever else fills
   * it.
   */
  long quota(long heldBytes) {
    return quota(heldBytes, freeBytes);
  }

  /**
   * Whether more bytes fit in the worst case: all files that are being written are kept, and none
   * has taken any room yet.
   */
  boolean surelyFits(long heldBytes, long moreBytes) {
    return heldBytes + ownReservedBytes + moreBytes
        <= quota(heldBytes, freeBytes - reservedBytes + ownReservedBytes);
  }

  /**
   * Whether more bytes fit in the best case: all files that are being written have taken their room
   * already, and are then discarded.
   */
  boolean mayFit(long heldBytes, long moreBytes) {
    return heldBytes + moreBytes <= quota(heldBytes, freeBytes + reservedBytes);
  }

  private long quota(long heldBytes, long free) {
    return fixedQuota != null ? fixedQuota : (heldBytes + Math.max(0, free)) / 2;
  }
}
