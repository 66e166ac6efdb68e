package io.weft.engine.state;

import io.weft.api.Container;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import org.jspecify.annotations.Nullable;

/** The steps in a container's life. A container is immutable, so each step returns a new one. */
final class ContainerTransitions {
  private ContainerTransitions() {}

  /**
   * Takes the ids and names from the state and not from the entry. A decoded entry has its own
   * copies of them, which would double a container's memory.
   */
  static Container granted(
      Entry.ContainerGranted grant, App app, Node node, Asks.@Nullable Progress ask) {
    return new Container(
        grant.container(),
        app.id(),
        node.id(),
        ask == null ? app.submitted().master().resources() : ask.size(),
        ask == null ? null : ask.ask().key(),
        ask == null ? null : ask.nextTask(),
        null,
        null,
        false,
        null,
        grant.atMillis(),
        null,
        null);
  }

  static Container started(Container from, long pid, @Nullable Endpoint endpoint) {
    return next(
        from,
        pid,
        endpoint,
        from.becameReady(),
        from.becameHealthy(),
        from.stopCause(),
        null,
        null);
  }

  static Container ready(Container from, boolean healthy) {
    return next(from, from.pid(), from.endpoint(), true, healthy, from.stopCause(), null, null);
  }

  static Container stopping(Container from, ExitCause cause) {
    return next(
        from,
        from.pid(),
        from.endpoint(),
        from.becameReady(),
        from.becameHealthy(),
        cause,
        null,
        null);
  }

  static Container ended(Container from, long atMillis, Exit exit) {
    return next(
        from,
        from.pid(),
        from.endpoint(),
        from.becameReady(),
        from.becameHealthy(),
        from.stopCause(),
        atMillis,
        exit);
  }

  private static Container next(
      Container from,
      @Nullable Long pid,
      @Nullable Endpoint endpoint,
      boolean becameReady,
      boolean becameHealthy,
      @Nullable ExitCause stopCause,
      @Nullable Long endedAtMillis,
      @Nullable Exit exit) {
    return new Container(
        from.id(),
        from.app(),
        from.node(),
        from.resources(),
        from.ask(),
        from.task(),
        pid,
        endpoint,
        becameReady,
        stopCause,
        from.grantedAtMillis(),
        endedAtMillis,
        exit,
        becameHealthy);
  }
}
