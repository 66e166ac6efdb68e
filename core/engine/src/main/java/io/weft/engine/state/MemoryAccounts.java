package io.weft.engine.state;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;

/** How many bytes of the state each user holds. */
public final class MemoryAccounts {
  /** The bytes of one user, or of all users together. */
  public static final class Account {
    private final String user;
    private long liveBytes;

    /** The bytes of ended apps that nothing needs any more. */
    private long historyBytes;

    private int historyApps;

    /** The part of the live bytes that is shared data. It is not kept for the total. */
    private long sharedDataBytes;

    private Account(String user) {
      this.user = user;
    }

    public String user() {
      return user;
    }

    /** The bytes that cannot be forgotten yet. */
    public long liveBytes() {
      return liveBytes;
    }

    public long sharedDataBytes() {
      return sharedDataBytes;
    }

    public int historyApps() {
      return historyApps;
    }

    public long bytes() {
      return liveBytes + historyBytes;
    }

    private void add(long live, long history, int apps) {
      historyApps += apps;
      liveBytes += live;
      historyBytes += history;
    }
  }

  private final Map<String, Account> byUser = new HashMap<>();
  private final Account total = new Account("");

  public Account of(String user) {
    return byUser.getOrDefault(user, new Account(user));
  }

  public Account total() {
    return total;
  }

  /** The accounts are in hash order, so sort them before deciding anything from them. */
  public Collection<Account> all() {
    return Collections.unmodifiableCollection(byUser.values());
  }

  void charge(String user, long liveBytes) {
    charge(user, liveBytes, 0, 0);
  }

  void chargeSharedData(String user, long bytes) {
    byUser.computeIfAbsent(user, Account::new).sharedDataBytes += bytes;
    charge(user, bytes);
  }

  /** Negative amounts give bytes back. */
  void charge(String user, long liveBytes, long historyBytes, int historyApps) {
    Account account = byUser.computeIfAbsent(user, Account::new);
    account.add(liveBytes, historyBytes, historyApps);
    total.add(liveBytes, historyBytes, historyApps);
    if (account.bytes() == 0) {
      byUser.remove(user);
    }
  }
}
