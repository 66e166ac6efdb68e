package io.weft.agent;

import static java.util.Objects.requireNonNull;

import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a container has run for too long. A node without a session may have missed a longer
 * limit, as after a restart, so it waits a little for the ResourceManager's orders.
 */
public final class TimeLimit {
  private static final long RECHECK_MILLIS = 1000;
  private static final int MAX_RECHECKS = 10;

  private final BiConsumer<Long, Runnable> timer;
  private final BooleanSupplier isOnline;
  private Consumer<Exit> onTimeout = verdict -> {};
  private @Nullable Duration timeout;
  private long elapsedMillis;
  private int rechecks;
  private boolean wasOffline;

  /** {@code timer} runs an action after so many milliseconds, unless the container has ended. */
  public TimeLimit(BiConsumer<Long, Runnable> timer, BooleanSupplier isOnline) {
    this.timer = timer;
    this.isOnline = isOnline;
  }

  /** Begins to time a container that has already run for {@code ranMillis}. */
  public void start(Duration limit, long ranMillis, Consumer<Exit> listener) {
    timeout = limit;
    elapsedMillis = ranMillis;
    onTimeout = listener;
    checkAfter(Math.max(1, limit.toMillis() - ranMillis));
  }

  /** Returns whether the limit has grown. */
  public boolean extend(Duration limit) {
    boolean grows = timeout != null && limit.compareTo(timeout) > 0;
    timeout = grows ? limit : timeout;
    return grows;
  }

  private void checkAfter(long millis) {
    elapsedMillis += millis;
    timer.accept(millis, this::check);
  }

  private void check() {
    Duration limit = requireNonNull(timeout);
    boolean offline = !isOnline.getAsBoolean();
    if (limit.toMillis() > elapsedMillis) {
      rechecks = 0;
      checkAfter(limit.toMillis() - elapsedMillis);
    } else if ((offline || wasOffline) && rechecks++ < MAX_RECHECKS) {
      // A session's first orders follow its start, so the node also waits once after it has joined.
      checkAfter(RECHECK_MILLIS);
    } else {
      onTimeout.accept(
          Exit.of(
              ExitCause.TIMED_OUT,
              Exit.CODE_TIMED_OUT,
              "timed out after " + Durations.format(limit)));
    }
    wasOffline = offline;
  }
}
