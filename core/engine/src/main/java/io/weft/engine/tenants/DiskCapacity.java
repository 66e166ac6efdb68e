package io.weft.engine.tenants;

import org.jspecify.annotations.Nullable;

/**
 * The disk as one user's request finds it. Like time, it is an input of the engine.
 *
 * @param freeBytes above {@code minFreeDisk}
 * @param reservedBytes for all files that are being written; any part of them may be on the disk
 * @param ownReservedBytes the part of that which is this user's
 * @param fixedQuota {@code users.maxStorage}, if that is set
 */
public record DiskCapacity(
    long freeBytes, long reservedBytes, long ownReservedBytes, @Nullable Long fixedQuota) {
  /**
   * Unless it is fixed, a user may hold half of the room that the others leave. So the next user
   * always finds some, on a disk of any size and whatever else fills it.
   */
  long quota(long heldBytes) {
    return quota(heldBytes, freeBytes);
  }

  /** Whether it fits even if all files that are being written stay, and none has begun. */
  boolean surelyFits(long heldBytes, long moreBytes) {
    return heldBytes + ownReservedBytes + moreBytes
        <= quota(heldBytes, freeBytes - reservedBytes + ownReservedBytes);
  }

  /** Whether it fits if all files that are being written are whole now, and then go again. */
  boolean mayFit(long heldBytes, long moreBytes) {
    return heldBytes + moreBytes <= quota(heldBytes, freeBytes + reservedBytes);
  }

  private long quota(long heldBytes, long free) {
    return fixedQuota != null ? fixedQuota : (heldBytes + Math.max(0, free)) / 2;
  }
}
