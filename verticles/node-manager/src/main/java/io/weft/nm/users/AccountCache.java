package io.weft.nm.users;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers submitters' accounts for a minute. All launches of one submitter share a lookup, so a
 * lookup that hangs takes one thread, however many tasks wait for it. Use it on the node's context.
 */
public final class AccountCache {
  private static final Duration TIME_TO_LIVE = Duration.ofMinutes(1);

  private final Map<String, Future<Optional<Account>>> lookups = new HashMap<>();
  private final Accounts accounts;
  private final WorkerExecutor workers;
  private long clearedAtNanos = System.nanoTime();

  public AccountCache(Accounts accounts, WorkerExecutor workers) {
    this.accounts = accounts;
    this.workers = workers;
  }

  /** An empty result means the NodeManager's own user. A failed lookup is not remembered. */
  public Future<Optional<Account>> of(String submitter) {
    if (System.nanoTime() - clearedAtNanos > TIME_TO_LIVE.toNanos()) {
      clearedAtNanos = System.nanoTime();
      lookups.values().removeIf(Future::isComplete);
    }
    Future<Optional<Account>> lookup = lookups.get(submitter);
    if (lookup == null || lookup.failed()) {
      lookup = workers.executeBlocking(() -> Optional.ofNullable(accounts.of(submitter)), false);
      lookups.put(submitter, lookup);
    }
    return lookup;
  }
}
