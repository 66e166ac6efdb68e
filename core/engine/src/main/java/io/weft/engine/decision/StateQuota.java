package io.weft.engine.decision;

import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.state.MemoryAccounts;
import java.time.Duration;

/**
 * Refuses what would take a user's live work past their share of the ResourceManager's memory.
 * Ended apps never cause a refusal, since {@code Retention} forgets them to make room.
 */
public final class StateQuota {
  private static final Duration RETRY_AFTER = Duration.ofSeconds(10);

  private final MemoryAccounts accounts;
  private final StateLimits limits;

  StateQuota(MemoryAccounts accounts, StateLimits limits) {
    this.accounts = accounts;
    this.limits = limits;
  }

  /**
   * Checks a submit or an update. These must leave a quarter of the user's share free, so that they
   * never fail a running app that needs a little more. The quarter is of what shared data leaves,
   * so that a site whose visitors have filled that can still be updated.
   */
  public void requireRoomToSubmit(String user, long bytes) {
    long shared = Math.min(accounts.of(user).sharedDataBytes(), shareOf(user));
    long allowed = shared + threeQuarters(shareOf(user) - shared);
    if (bytes <= 0 || accounts.of(user).liveBytes() + bytes <= allowed) {
      return;
    }
    String message =
        "%s; submits may fill %s, which is %s of %s"
            .formatted(
                describeNeed(user, "this app", bytes),
                Sizes.format(allowed),
                shared == 0 ? "three quarters" : "the shared data and three quarters of the rest",
                describeShare(user));
    throw bytes > threeQuarters(Math.min(limits.userBytes(), threeQuarters(limits.totalBytes())))
        ? new Refusal(Refusal.Kind.TOO_LARGE, message)
        : Refusal.throttled(message, RETRY_AFTER);
  }

  /** Checks what a running app adds, which may fill the user's whole share. */
  public void requireRoom(String user, String what, long bytes) {
    if (!hasRoom(user, bytes)) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          describeNeed(user, what, bytes) + "; the limit is " + describeShare(user));
    }
  }

  /**
   * Checks what a write adds to shared data. That must leave an eighth of the user's share free,
   * for updates, and for the writes that only replace a value.
   */
  public void requireRoomToShare(String user, String what, long bytes) {
    long share = shareOf(user);
    long allowed = share - share / 8;
    if (bytes > 0 && accounts.of(user).liveBytes() + bytes > allowed) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "%s; shared data may fill %s, which is seven eighths of %s"
              .formatted(
                  describeNeed(user, what, bytes), Sizes.format(allowed), describeShare(user)));
    }
  }

  public boolean hasRoom(String user, long bytes) {
    return bytes <= 0 || accounts.of(user).liveBytes() + bytes <= shareOf(user);
  }

  /** A user never gets all the free memory, so a few large users cannot shut a small user out. */
  private long shareOf(String user) {
    long others = accounts.total().liveBytes() - accounts.of(user).liveBytes();
    return Math.min(limits.userBytes(), threeQuarters(Math.max(0, limits.totalBytes() - others)));
  }

  private String describeNeed(String user, String what, long bytes) {
    return "%s needs %s of the ResourceManager's memory, and the live work of %s holds %s"
        .formatted(what, Sizes.format(bytes), user, Sizes.format(accounts.of(user).liveBytes()));
  }

  private String describeShare(String user) {
    long share = shareOf(user);
    return share == limits.userBytes()
        ? "the " + Sizes.format(share) + " for each user ('users.maxState')"
        : "the %s that other users leave of the cluster's %s ('maxState')"
            .formatted(Sizes.format(share), Sizes.format(limits.totalBytes()));
  }

  private static long threeQuarters(long bytes) {
    return bytes - bytes / 4;
  }
}
