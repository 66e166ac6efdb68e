package io.weft.cli.options;

import io.weft.api.AlertEvent;
import io.weft.api.Refusal;
import io.weft.api.Webhook;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.protocol.document.NotifyFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that say where alerts about an app are posted. */
public final class NotifyOptions {
  @Option(names = "--notify", paramLabel = "URL", description = "A webhook to post alerts to.")
  List<String> urls = new ArrayList<>();

  @Completes(Candidates.SECRETS)
  @Option(
      names = "--notify-secret",
      paramLabel = "NAME",
      description = "A stored secret that holds a webhook's URL.")
  List<String> secrets = new ArrayList<>();

  @Option(
      names = "--notify-on",
      paramLabel = "EVENT",
      split = ",",
      description =
          "failed, succeeded, killed, ended, crashing, reverted, skipped or resolved. Default: failed,crashing,reverted,skipped.")
  List<String> events = new ArrayList<>();

  public List<Webhook> webhooks() {
    if (urls.isEmpty() && secrets.isEmpty() && !events.isEmpty()) {
      throw Refusal.invalid("--notify-on needs a webhook; give --notify or --notify-secret too");
    }
    List<AlertEvent> on =
        events.isEmpty()
            ? Webhook.DEFAULT_EVENTS
            : events.stream().flatMap(word -> NotifyFormat.appEventsOf(word).stream()).toList();
    return Stream.concat(
            urls.stream().map(Webhook::of), secrets.stream().map(Webhook::ofStoredSecret))
        .map(webhook -> webhook.withEvents(on))
        .distinct()
        .toList();
  }
}
