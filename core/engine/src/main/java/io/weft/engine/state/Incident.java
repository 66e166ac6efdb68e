package io.weft.engine.state;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import org.jspecify.annotations.Nullable;

/**
 * A problem that lasts. Its webhooks are told once, however often it comes and goes before it is
 * closed.
 *
 * @param announced false while its alert waits to be sent together with others, or is to be sent
 *     again
 */
public record Incident(Key key, String message, boolean announced) {
  /** What kind of thing has the problem. */
  public enum Scope {
    SERVICE,
    NODE,
    MANAGER
  }

  /** {@code subject} is the name of a node, a ResourceManager, or a service of {@code app}. */
  public record Key(AlertEvent event, Scope scope, @Nullable AppId app, String subject) {}
}
