package io.weft.engine.state;

import io.weft.api.Container;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.api.Task;
import org.jspecify.annotations.Nullable;

/** The steps in a container's life. Each returns the container as it then stands. */
final class Moves {
  private Moves() {}

  static Container granted(Entry.ContainerGranted grant, Resources size, @Nullable Task task) {
    return new Container(
        grant.container(),
        grant.app(),
        grant.node(),
        size,
        grant.askKey(),
        task,
        null,
        null,
        false,
        null,
        grant.atMillis(),
        null,
        null);
  }

  static Container started(Container from, long pid, @Nullable Endpoint endpoint) {
    return next(from, pid, endpoint, from.becameReady(), from.stopCause(), null, null);
  }

  static Container ready(Container from) {
    return next(from, from.pid(), from.endpoint(), true, from.stopCause(), null, null);
  }

  static Container stopping(Container from, ExitCause cause) {
    return next(from, from.pid(), from.endpoint(), from.becameReady(), cause, null, null);
  }

  static Container ended(Container from, long atMillis, Exit exit) {
    return next(
        from, from.pid(), from.endpoint(), from.becameReady(), from.stopCause(), atMillis, exit);
  }

  private static Container next(
      Container from,
      @Nullable Long pid,
      @Nullable Endpoint endpoint,
      boolean becameReady,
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
        exit);
  }
}
