package io.weft.protocol.document;

import io.weft.api.AlertEvent;
import io.weft.api.Webhook;
import io.weft.api.internal.Keys;
import io.weft.api.internal.WebhookUrls;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Reads and writes {@code notify}, which has the same form in a spec and in a ResourceManager's
 * settings. No error message repeats a URL.
 */
public final class NotifyFormat {
  private static final String ENDED = "ended";
  private static final List<AlertEvent> ENDS =
      List.of(AlertEvent.FAILED, AlertEvent.SUCCEEDED, AlertEvent.KILLED);

  private static final List<AlertEvent> OF_THE_CLUSTER =
      List.of(
          AlertEvent.NODE_LOST,
          AlertEvent.NODE_UNHEALTHY,
          AlertEvent.LOW_DISK,
          AlertEvent.NO_STANDBY,
          AlertEvent.TAKEOVER,
          AlertEvent.RESOLVED);

  /** Every rolling restart has a takeover, so that event is not among the defaults. */
  private static final List<AlertEvent> CLUSTER_DEFAULTS =
      OF_THE_CLUSTER.stream().filter(event -> event != AlertEvent.TAKEOVER).toList();

  private NotifyFormat() {}

  static List<Webhook> readOfApp(Value list, SpecFormat.LocalFiles local) {
    return read(list, AlertEvent.OF_APPS, Webhook.DEFAULT_EVENTS, local);
  }

  /** Reads an operator's webhooks. {@code local} gives the daemon's own variables and files. */
  public static List<Webhook> readOfCluster(Value list, SpecFormat.LocalFiles local) {
    List<Webhook> webhooks = read(list, OF_THE_CLUSTER, CLUSTER_DEFAULTS, local);
    if (webhooks.stream().anyMatch(webhook -> webhook.secret() != null)) {
      throw list.refusal("stored secrets are for apps; write {file: PATH} or {env: NAME} here");
    }
    return webhooks;
  }

  /** Returns the events of an app that a word stands for. */
  public static List<AlertEvent> appEventsOf(String word) {
    return eventsOf(word, AlertEvent.OF_APPS);
  }

  static List<Map<String, Object>> write(List<Webhook> webhooks) {
    return webhooks.stream().map(NotifyFormat::write).toList();
  }

  private static Map<String, Object> write(Webhook webhook) {
    Map<String, Object> tree = new LinkedHashMap<>();
    Optional.ofNullable(webhook.url()).ifPresent(url -> tree.put("url", url));
    Optional.ofNullable(webhook.secret())
        .ifPresent(name -> tree.put("url", Map.of("secret", name)));
    tree.put("on", webhook.on());
    return tree;
  }

  private static List<Webhook> read(
      Value list, List<AlertEvent> known, List<AlertEvent> defaults, SpecFormat.LocalFiles local) {
    if (list.items().size() > Webhook.MAX_PER_LIST) {
      throw list.refusal("this may list at most " + Webhook.MAX_PER_LIST + " webhooks");
    }
    return list.items().stream()
        .map(
            item ->
                isUrl(item)
                    ? webhookAt(item, defaults, local)
                    : readKeys(item, known, defaults, local))
        .distinct()
        .toList();
  }

  /** Whether an item is a bare URL, or says where to find one, as {@code {secret: NAME}} does. */
  private static boolean isUrl(Value item) {
    return !item.isMapping()
        || (item.entries().size() == 1
            && Keys.plain(item.entries().keySet().iterator().next()).matches("secret|env|file"));
  }

  private static Webhook readKeys(
      Value item, List<AlertEvent> known, List<AlertEvent> defaults, SpecFormat.LocalFiles local) {
    // A URL in braces parses as a key, which the usual refusal would repeat.
    if (item.entries().keySet().stream().anyMatch(key -> key.contains("/"))) {
      throw item.refusal("expected a URL, or {url: URL, on: [EVENT]}, with a space after each ':'");
    }
    Section keys = item.section("url", "on");
    Webhook webhook = webhookAt(keys.require("url"), defaults, local);
    if (keys.find("on").isEmpty()) {
      return webhook;
    }
    List<AlertEvent> events =
        keys.at("on").items().stream()
            .flatMap(word -> word.as(text -> eventsOf(text, known)).stream())
            .toList();
    return keys.at("on").check(() -> webhook.withEvents(events));
  }

  private static Webhook webhookAt(Value url, List<AlertEvent> on, SpecFormat.LocalFiles local) {
    Optional<Value> stored = VariableFormat.storedSecretIn(url);
    if (stored.isPresent()) {
      return stored.get().as(name -> new Webhook(null, name, on));
    }
    String text =
        (url.isMapping() ? VariableFormat.fromSource(url, local) : VariableFormat.shownText(url))
            .strip();
    if (!WebhookUrls.isValid(text)) {
      throw url.refusal(
          WebhookUrls.RULE + "; to keep it out of this file, write {env: NAME} or {file: PATH}");
    }
    return url.check(() -> new Webhook(text, null, on));
  }

  private static List<AlertEvent> eventsOf(String word, List<AlertEvent> known) {
    boolean hasEnds = known.containsAll(ENDS);
    if (hasEnds && Keys.plain(word).equals(ENDED)) {
      return ENDS;
    }
    return known.stream()
        .filter(event -> Keys.plain(event.name()).equals(Keys.plain(word)))
        .findFirst()
        .map(List::of)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "%s is no event of %s; those are %s%s"
                        .formatted(
                            word.matches("[\\w, -]{1,40}") ? "'" + word + "'" : "this",
                            hasEnds ? "an app" : "the cluster",
                            hasEnds ? ENDED + ", " : "",
                            known.stream()
                                .map(AlertEvent::toString)
                                .collect(Collectors.joining(", ")))));
  }
}
