package io.weft.engine.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.Outcome;
import io.weft.api.Sizes;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.state.App;
import io.weft.engine.state.Apps;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MemoryAccounts;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Forgets ended apps until the state is within its limits. The user who holds the most loses an app
 * first.
 */
public final class Retention {
  /** A user's latest app stays this long after its end, for the client that waits on it. */
  private static final long GRACE_MILLIS = 60_000;

  private final Ledger ledger;
  private final Lifecycle lifecycle;
  private final EngineLimits limits;
  private final Apps apps;
  private final MemoryAccounts accounts;

  public Retention(Ledger ledger, Lifecycle lifecycle, EngineLimits limits) {
    this.ledger = ledger;
    this.lifecycle = lifecycle;
    this.limits = limits;
    this.apps = ledger.state().appIndex();
    this.accounts = ledger.state().accounts();
  }

  public void tick(long nowMillis) {
    long oldestMillis = nowMillis - limits.finishedAge().toMillis();
    apps.ended().stream()
        .takeWhile(app -> endOf(app) < oldestMillis)
        .filter(apps::canForget)
        .toList()
        .forEach(this::forget);

    long userBytes = limits.state().userBytes();
    usersAbove(userBytes).toList().forEach(user -> trimOwn(user, userBytes, nowMillis));
    trimLargest(
        () -> accounts.total().bytes() > limits.state().totalBytes(),
        user -> accounts.of(user).bytes());
    trimLargest(
        () -> accounts.total().historyApps() > limits.finishedApps(),
        user -> accounts.of(user).historyApps());
    failOversizedApps(nowMillis);
  }

  private void trimOwn(String user, long userBytes, long nowMillis) {
    while (accounts.of(user).bytes() > userBytes) {
      Optional<App> oldest =
          oldestOf(user)
              .filter(
                  app ->
                      !app.equals(apps.endedOf(user).last())
                          || nowMillis - endOf(app) >= GRACE_MILLIS);
      if (oldest.isEmpty()) {
        return;
      }
      forget(oldest.get());
    }
  }

  /**
   * Forgets apps of the largest holder while a limit is exceeded. If two users hold the same, the
   * older app goes. The app that ended last in the cluster always stays.
   */
  private void trimLargest(BooleanSupplier isOverLimit, ToLongFunction<String> holding) {
    while (isOverLimit.getAsBoolean()) {
      Optional<App> next =
          apps.usersWithEnded().stream()
              .flatMap(user -> oldestOf(user).stream())
              .filter(app -> !app.equals(apps.ended().last()))
              .min(
                  Comparator.comparingLong((App app) -> -holding.applyAsLong(app.user()))
                      .thenComparing(Apps.BY_END));
      if (next.isEmpty()) {
        return;
      }
      forget(next.get());
    }
  }

  /**
   * Retries, exit messages and routes cannot be refused. If they take a user or the cluster a
   * quarter past the limit, the app that has grown the most fails.
   */
  private void failOversizedApps(long nowMillis) {
    StateLimits state = limits.state();
    for (String user : usersAbove(state.userBytes()).toList()) {
      if (isFarOverLimit(accounts.of(user), state.userBytes())) {
        failLargest(
            apps.unsettled().stream().filter(app -> app.user().equals(user)).toList(),
            state.userBytes(),
            "for each user ('users.maxState')",
            nowMillis);
      }
    }
    if (isFarOverLimit(accounts.total(), state.totalBytes())) {
      failLargest(apps.unsettled(), state.totalBytes(), "for all users ('maxState')", nowMillis);
    }
  }

  private void failLargest(Collection<App> live, long limitBytes, String whose, long nowMillis) {
    // Apps that were admitted under a higher limit have not grown, and may finish.
    if (live.stream().mapToLong(app -> app.memory().overrunBytes()).sum() <= limitBytes / 4) {
      return;
    }
    // The app may have ended already. Its bytes are then freed once its containers have stopped.
    App largest =
        Collections.max(live, Comparator.comparingLong(app -> app.memory().overrunBytes()));
    String reason =
        "it has grown to %s of the ResourceManager's memory, where the limit is %s %s"
            .formatted(Sizes.format(largest.memory().bytes()), Sizes.format(limitBytes), whose);
    lifecycle.endApp(largest, Outcome.failed(1, reason), nowMillis);
  }

  private Stream<String> usersAbove(long bytes) {
    return accounts.all().stream()
        .filter(account -> account.bytes() > bytes)
        .map(MemoryAccounts.Account::user)
        .sorted();
  }

  private Optional<App> oldestOf(String user) {
    return apps.endedOf(user).stream().filter(apps::canForget).findFirst();
  }

  private void forget(App app) {
    ledger.record(new Entry.AppForgotten(app.id()));
  }

  private static boolean isFarOverLimit(MemoryAccounts.Account account, long limitBytes) {
    return account.liveBytes() > limitBytes + limitBytes / 4;
  }

  private static long endOf(App app) {
    return requireNonNull(app.ended()).atMillis();
  }
}
