package io.weft.api;

import io.weft.api.internal.SecretNames;
import io.weft.api.internal.WebhookUrls;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A receiver of alerts, which is one item of a spec's {@code notify}.
 *
 * @param url where the alerts are posted, or null if a stored secret holds the URL
 * @param secret the name of that stored secret, or null
 * @param on the events to post
 */
public record Webhook(@Nullable String url, @Nullable String secret, List<AlertEvent> on) {
  public static final int MAX_PER_LIST = 8;

  /** The events of an app's webhook that names none. */
  public static final List<AlertEvent> DEFAULT_EVENTS =
      List.of(AlertEvent.FAILED, AlertEvent.CRASHING, AlertEvent.REVERTED, AlertEvent.SKIPPED);

  public Webhook {
    Checks.require((url == null) != (secret == null), "a webhook has a URL or a stored secret");
    if (url != null) {
      WebhookUrls.check(url);
    }
    if (secret != null) {
      SecretNames.check(secret);
    }
    on = on.stream().distinct().sorted().toList();
    Checks.require(!on.isEmpty(), "a webhook needs at least one event");
    Checks.require(
        !on.contains(AlertEvent.RESOLVED) || on.stream().anyMatch(AlertEvent::isLasting),
        "'resolved' follows a lasting problem, such as 'crashing' or 'node-lost'; name that event too");
  }

  public static Webhook of(String url) {
    return new Webhook(url, null, DEFAULT_EVENTS);
  }

  public static Webhook ofStoredSecret(String name) {
    return new Webhook(null, name, DEFAULT_EVENTS);
  }

  public Webhook withEvents(List<AlertEvent> events) {
    return new Webhook(url, secret, events);
  }

  /** Leaves the URL out, since it is often a secret. */
  @Override
  public String toString() {
    return "a webhook on " + on;
  }
}
