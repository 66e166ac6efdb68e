package io.weft.engine.proxy;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.protocol.proxy.ProxyStatus;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the engine knows of the proxy on one node. None of it is journaled. */
final class NodeProxy {
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long LONGEST_PAUSE_MILLIS = 10_000;

  /** A proxy that lived this long has worked, so its end resets the count of failures. */
  private static final long HEALTHY_LIFE_MILLIS = 30_000;

  final String node;

  /** Null between one proxy's exit and the next one's grant. */
  @Nullable ContainerId container;

  /**
   * False until the container has been sent a table, by this engine or perhaps by an earlier one.
   */
  boolean mayHaveTable;

  /** Whether it has been sent this engine's table, and so is sent each update. */
  boolean subscribed;

  ProxyStatus status = ProxyStatus.SUBSCRIBE;

  long startsAtMillis;
  private int failures;
  private String lastFailure = "";

  NodeProxy(String node) {
    this.node = node;
  }

  boolean hasApplied(long update) {
    return status.applied() >= update;
  }

  boolean listensOn(int port, long sinceUpdate) {
    return hasApplied(sinceUpdate) && !status.problems().containsKey(port);
  }

  /** Why the node has no proxy, if two in a row have failed. */
  Optional<String> failure() {
    return failures > 1 && !subscribed
        ? Optional.of("the proxy on " + node + " " + lastFailure)
        : Optional.empty();
  }

  /**
   * The first failure is made good at once, and the pause then doubles.
   *
   * @param ended null if the proxy has ended with its app
   */
  void onEnded(@Nullable Container ended, long uptimeMillis) {
    container = null;
    mayHaveTable = false;
    subscribed = false;
    status = ProxyStatus.SUBSCRIBE;
    if (ended != null) {
      boolean inARow =
          requireNonNull(ended.endedAtMillis()) - ended.grantedAtMillis() < HEALTHY_LIFE_MILLIS;
      failures = inARow ? failures + 1 : 1;
      lastFailure = requireNonNull(ended.exit()).message();
      long pauseMillis = failures == 1 ? 0 : FIRST_PAUSE_MILLIS << Math.min(failures - 2, 16);
      startsAtMillis = uptimeMillis + Math.min(pauseMillis, LONGEST_PAUSE_MILLIS);
    }
  }
}
