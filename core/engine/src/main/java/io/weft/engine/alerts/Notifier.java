package io.weft.engine.alerts;

import static java.util.Objects.requireNonNull;

import io.weft.api.AlertEvent;
import io.weft.api.AppSpec;
import io.weft.api.Placement;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import io.weft.api.Webhook;
import io.weft.api.internal.WebhookUrls;
import io.weft.engine.decision.AlertSettings;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.Delivery;
import io.weft.engine.state.Entry;
import io.weft.engine.state.StoredSchedule;
import io.weft.engine.state.StoredSecrets;
import io.weft.protocol.alerts.Alert;
import io.weft.protocol.document.Secrets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes an alert for each webhook that takes its event, and puts it into the outbox. */
final class Notifier {
  private static final int MAX_SUBJECTS = 100;
  private static final int MAX_LABEL_LISTS = 8;

  /** What an alert says. {@code resolves} is set if it ends an incident. */
  record News(
      AlertEvent event, @Nullable AlertEvent resolves, List<String> subjects, String message) {
    static News of(AlertEvent event, List<String> subjects, String message) {
      return new News(event, null, subjects, message);
    }

    static News resolving(AlertEvent problem, List<String> subjects, String message) {
      return new News(AlertEvent.RESOLVED, problem, subjects, message);
    }

    private News saying(String other) {
      return new News(event, resolves, subjects, other);
    }

    private boolean isFor(Webhook webhook) {
      return webhook.on().contains(event) && (resolves == null || webhook.on().contains(resolves));
    }
  }

  private final StoredSecrets secrets;
  private final Deliveries deliveries;
  private final AlertSettings settings;
  private final long epoch;
  private long made;

  Notifier(Ledger ledger, Deliveries deliveries, AlertSettings settings, long epoch) {
    this.secrets = ledger.state().tenants().secrets();
    this.deliveries = deliveries;
    this.settings = settings;
    this.epoch = epoch;
  }

  static boolean anyTakes(List<Webhook> webhooks, AlertEvent event) {
    return webhooks.stream().anyMatch(webhook -> webhook.on().contains(event));
  }

  void tellOperators(News news, long nowMillis) {
    List<Webhook> webhooks = settings.webhooks();
    for (int index = 0; index < webhooks.size(); index++) {
      if (news.isFor(webhooks.get(index))) {
        Alert alert = alert(news, null, nowMillis);
        String url = requireNonNull(webhooks.get(index).url());
        deliveries.queue(new Delivery(alert, url, index + 1, List.of()), nowMillis);
      }
    }
  }

  void tellOwner(App app, News news, long nowMillis) {
    if (app.spec().webhooks().stream().anyMatch(news::isFor)) {
      Alert.AppRef about = new Alert.AppRef(app.id(), app.spec().name(), app.user());
      tell(
          about,
          app.spec(),
          name -> secrets.valueFor(app, name),
          news.saying(withoutSecrets(app, news)),
          nowMillis);
    }
  }

  /** A schedule's news are in Weft's own words, so they quote no secret. */
  void tellOwner(StoredSchedule schedule, News news, long nowMillis) {
    tell(
        new Alert.AppRef(null, schedule.name(), schedule.user()),
        schedule.spec(),
        name ->
            secrets
                .findFor(schedule.user(), schedule.spec().group(), name)
                .map(Entry.SecretSet::value),
        news,
        nowMillis);
  }

  private void tell(
      Alert.AppRef about,
      AppSpec spec,
      Function<String, Optional<String>> stored,
      News news,
      long nowMillis) {
    List<Webhook> webhooks = spec.webhooks();
    for (int index = 0; index < webhooks.size(); index++) {
      if (news.isFor(webhooks.get(index))) {
        Alert alert = alert(news, about, nowMillis);
        Optional<String> url = urlOf(webhooks.get(index), stored);
        if (url.isPresent()) {
          deliveries.queue(new Delivery(alert, url.get(), index + 1, labelsOf(spec)), nowMillis);
        } else {
          deliveries.recordUndelivered(
              alert, index + 1, "its stored secret holds no URL", nowMillis);
        }
      }
    }
  }

  /** The time keeps a cluster that was restored from a backup from giving out an id again. */
  private Alert alert(News news, Alert.@Nullable AppRef app, long nowMillis) {
    return new Alert(
        Alert.idOf(settings.keyId(), epoch, ++made, nowMillis),
        news.event(),
        news.resolves(),
        nowMillis,
        settings.cluster(),
        app,
        news.subjects().stream().limit(MAX_SUBJECTS).toList(),
        news.message());
  }

  private static Optional<String> urlOf(
      Webhook webhook, Function<String, Optional<String>> stored) {
    String secret = webhook.secret();
    return secret == null
        ? Optional.ofNullable(webhook.url())
        : stored.apply(secret).map(String::strip).filter(WebhookUrls::isValid);
  }

  /** A master or an exception may quote anything that the app was given. */
  private String withoutSecrets(App app, News news) {
    if (app.spec().master() != null
        && app.spec().storedSecrets().stream().anyMatch(name -> hasChangedSinceSubmit(app, name))) {
      // The value that the master had is gone, so it cannot be found in the message.
      return "%s %s; its master's message is left out, since a secret of it has changed"
          .formatted(app.spec().name(), news.event());
    }
    List<String> values = new ArrayList<>();
    app.spec().launches().forEach(launch -> values.addAll(Secrets.allValuesIn(launch)));
    app.spec().storedSecrets().forEach(name -> secrets.valueFor(app, name).ifPresent(values::add));
    return Secrets.withOriginsOnly(Secrets.hiddenIn(news.message(), values));
  }

  private boolean hasChangedSinceSubmit(App app, String secret) {
    return secrets
        .findFor(app, secret)
        .filter(set -> set.atMillis() <= app.submitted().atMillis())
        .isEmpty();
  }

  /** A user's master may run on any node. */
  private static List<List<String>> labelsOf(AppSpec spec) {
    return spec.master() != null
        ? List.of(List.of())
        : Stream.concat(
                spec.tasks().stream().map(TaskSpec::placement),
                spec.services().stream().map(ServiceSpec::placement))
            .map(Placement::labels)
            .distinct()
            .limit(MAX_LABEL_LISTS)
            .toList();
  }
}
