package io.weft.engine.tenants;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Revision;
import io.weft.api.internal.WebhookUrls;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.SecretFiller;
import io.weft.engine.proxy.PortClaims;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.engine.state.StoredSchedule;
import io.weft.engine.state.StoredSecrets;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Footprint;
import io.weft.protocol.SecretId;
import io.weft.protocol.report.SecretReport;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Sets, lists and deletes stored secrets. No reply and no refusal holds a value. */
public final class SecretManager {
  static final int SECRETS_PER_OWNER = 500;
  private static final int APPS_IN_A_REPORT = 100;
  private static final int APPS_IN_A_MESSAGE = 5;

  /**
   * By secret, the names of the live apps and schedules that use it, and of those in which it is
   * shadowed.
   */
  private record Uses(Map<SecretId, Set<String>> using, Map<SecretId, Set<String>> shadowed) {}

  /**
   * A live app or a schedule.
   *
   * @param specs the one in force, and any that a revert would return to
   * @param finder the secret that it gets for a name
   */
  private record Holder(
      String label,
      String owner,
      List<AppSpec> specs,
      Function<String, Optional<Entry.SecretSet>> finder) {
    AppSpec spec() {
      return specs.get(0);
    }
  }

  private final Ledger ledger;
  private final StoredSecrets secrets;

  SecretManager(Ledger ledger) {
    this.ledger = ledger;
    this.secrets = ledger.state().tenants().secrets();
  }

  public SecretReport set(Caller caller, SecretId id, String value, long nowMillis) {
    if (ledger.state().featureLevel() < FeatureLevel.STORED_SECRETS) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "stored secrets need feature level %d; upgrade every ResourceManager that 'weft cluster' shows at a lower level"
              .formatted(FeatureLevel.STORED_SECRETS));
    }
    Optional<Entry.SecretSet> old = secrets.find(id);
    if (old.isEmpty() && secrets.countBeside(id) >= SECRETS_PER_OWNER) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE,
          "%s has the limit of %d stored secrets; delete one first"
              .formatted(id.owner(), SECRETS_PER_OWNER));
    }
    Entry.SecretSet secret = new Entry.SecretSet(id, value, caller.user(), nowMillis);
    long freed = Footprint.of(old.filter(each -> each.setBy().equals(caller.user())).orElse(null));
    ledger.quota().requireRoom(caller.user(), "the secret", Footprint.of(secret) - freed);
    holders().forEach(holder -> requireFits(holder, secret));
    ledger.record(secret);
    ledger
        .events()
        .recordClusterAction(caller, "secret-set", null, caller.user() + " set " + id, nowMillis);
    return report(secret, uses());
  }

  /**
   * Refuses a secret that a live app or a schedule uses, even if the app's owner has another of
   * that name. Falling back to that one would hand it to the whole group.
   */
  public SecretReport delete(Caller caller, SecretId id, long nowMillis) {
    Entry.SecretSet secret =
        secrets
            .find(id)
            .orElseThrow(
                () ->
                    Refusal.notFound(
                        id + " does not exist; 'weft secret list' shows yours and your groups'"));
    SecretReport report = report(secret, uses());
    if (!report.apps().isEmpty()) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s is used by %s; update or end every app and schedule that uses it first"
              .formatted(
                  id, String.join(", ", report.apps().stream().limit(APPS_IN_A_MESSAGE).toList())));
    }
    ledger.record(new Entry.SecretDeleted(id));
    ledger
        .events()
        .recordClusterAction(
            caller, "secret-deleted", null, caller.user() + " deleted " + id, nowMillis);
    return report;
  }

  /** Refuses a value that a webhook could not be posted to. */
  public static void requireUrl(String name, String value) {
    if (!WebhookUrls.isValid(value.strip())) {
      throw Refusal.invalid(
          "'notify' takes a URL from the stored secret '%s', and %s"
              .formatted(name, WebhookUrls.RULE));
    }
  }

  public List<SecretReport> list(Predicate<SecretId> visible) {
    Uses uses = uses();
    return secrets.all().stream()
        .filter(secret -> visible.test(secret.id()))
        .map(secret -> report(secret, uses))
        .toList();
  }

  /**
   * Refuses a value with which one of the app's containers could not start, a port would lose its
   * TLS, or a webhook its URL.
   */
  private static void requireFits(Holder holder, Entry.SecretSet secret) {
    SecretId id = secret.id();
    boolean isShadowed =
        !id.shared()
            && holder.finder().apply(id.name()).filter(found -> found.id().shared()).isPresent();
    if (isShadowed || !id.owner().equals(id.shared() ? holder.spec().group() : holder.owner())) {
      return;
    }
    holder.specs().stream()
        .flatMap(spec -> spec.services().stream())
        .flatMap(service -> service.expose().stream())
        .filter(expose -> id.name().equals(expose.tls()))
        .forEach(expose -> PortClaims.requirePem(expose, secret.value()));
    if (holder.spec().webhooks().stream().anyMatch(webhook -> id.name().equals(webhook.secret()))) {
      requireUrl(id.name(), secret.value());
    }
    for (Launch launch :
        holder.specs().stream().flatMap(spec -> spec.launches().stream()).toList()) {
      if (!launch.storedSecretNames().contains(id.name())) {
        continue;
      }
      SecretFiller.requirePassword(
          launch, name -> Optional.of(secret.value()).filter(value -> name.equals(id.name())));
      // A missing secret has the shortest stand-in that is also a valid password.
      if (SecretFiller.filled(
              launch,
              name ->
                  Optional.of(
                      name.equals(id.name())
                          ? secret.value()
                          : holder.finder().apply(name).map(Entry.SecretSet::value).orElse("-")))
          .isEmpty()) {
        throw new Refusal(
            Refusal.Kind.TOO_LARGE,
            "this value would take the command and environment of %s (%s) over the limit of 120 KiB"
                .formatted(holder.spec().name(), holder.label()));
      }
    }
  }

  private Uses uses() {
    Uses uses = new Uses(new TreeMap<>(), new TreeMap<>());
    for (Holder holder : holders().toList()) {
      holder.specs().stream()
          .flatMap(spec -> spec.storedSecrets().stream())
          .flatMap(name -> holder.finder().apply(name).stream())
          .map(Entry.SecretSet::id)
          .forEach(
              id -> {
                note(uses.using(), id, holder);
                if (id.shared()) {
                  note(uses.shadowed(), SecretId.ofUser(holder.owner(), id.name()), holder);
                }
              });
    }
    return uses;
  }

  private static void note(Map<SecretId, Set<String>> bySecret, SecretId id, Holder holder) {
    Set<String> apps = bySecret.computeIfAbsent(id, first -> new TreeSet<>());
    if (apps.size() < APPS_IN_A_REPORT) {
      apps.add(holder.spec().name());
    }
  }

  private Stream<Holder> holders() {
    return Stream.concat(
        ledger.state().appIndex().unsettled().stream()
            .filter(app -> !app.hasEnded())
            .map(this::holderOf),
        ledger.state().tenants().schedules().all().stream().map(this::holderOf));
  }

  private Holder holderOf(App app) {
    return new Holder(
        app.id().toString(),
        app.user(),
        Stream.concat(
                Stream.of(app.spec()),
                Stream.ofNullable(app.revisions().accepted()).map(Revision::spec))
            .toList(),
        name -> secrets.findFor(app, name));
  }

  private Holder holderOf(StoredSchedule schedule) {
    return new Holder(
        "a schedule",
        schedule.user(),
        List.of(schedule.spec()),
        name -> secrets.findFor(schedule.user(), schedule.spec().group(), name));
  }

  private static SecretReport report(Entry.SecretSet secret, Uses uses) {
    SecretId id = secret.id();
    return new SecretReport(
        id.name(),
        id.shared() ? null : id.owner(),
        id.shared() ? id.owner() : null,
        secret.setBy(),
        secret.atMillis(),
        List.copyOf(uses.using().getOrDefault(id, Set.of())),
        List.copyOf(uses.shadowed().getOrDefault(id, Set.of())));
  }
}
