package io.weft.engine.tenants;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Quotas;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.protocol.Caller;
import io.weft.protocol.Revocation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * Applies the limits for each user: which uploads are theirs, how much they may upload and submit,
 * and which tokens are revoked.
 */
public final class TenantManager {
  /** How long an upload belongs to its user while no app names it. */
  private static final Duration CLAIM_LIFE = Duration.ofHours(1);

  private static final Duration PENDING_RETRY = Duration.ofSeconds(10);
  private static final int UPLOADS_PER_HOUR = 20_000;
  private static final int REVOCATIONS = 10_000;
  private static final long SWEEP_MILLIS = 60_000;

  /** By user, the apps that were pending at the last check. An app never becomes pending again. */
  private final Map<String, List<AppId>> maybePending = new HashMap<>();

  private final Ledger ledger;
  private final ClusterState state;
  private final Quotas quotas;
  private final TokenRegistry tokens;
  private long nextSweepMillis;

  public TenantManager(Ledger ledger, Quotas quotas) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.quotas = quotas;
    this.tokens = new TokenRegistry(ledger);
    state.appIndex().unsettled().forEach(this::onAdmitted);
  }

  /** Refuses an upload that would take its user over the hourly quota, and changes nothing. */
  private void requireWithinHourlyQuota(Caller caller, long bytes, long nowMillis) {
    long limit = quotas.uploadBytesPerHour();
    String rule =
        "%s may upload %s in %d files an hour ('users.uploadPerHour')"
            .formatted(caller.user(), Sizes.format(limit), UPLOADS_PER_HOUR);
    if (bytes > limit) {
      throw new Refusal(Refusal.Kind.TOO_LARGE, rule);
    }
    Collection<Entry.Uploaded> recent = state.tenants().uploadsOf(caller.user()).transfers();
    long excess = bytes + recent.stream().mapToLong(Entry.Uploaded::bytes).sum() - limit;
    long surplusFiles = 1L + recent.size() - UPLOADS_PER_HOUR;
    long roomAtMillis = nowMillis;
    for (Iterator<Entry.Uploaded> oldest = recent.iterator();
        excess > 0 || surplusFiles > 0;
        surplusFiles--) {
      Entry.Uploaded upload = oldest.next();
      excess -= upload.bytes();
      roomAtMillis = upload.atMillis() + CLAIM_LIFE.toMillis();
    }
    if (roomAtMillis > nowMillis) {
      throw Refusal.throttled(rule, Duration.ofSeconds((roomAtMillis - nowMillis + 999) / 1000));
    }
  }

  /**
   * Checks an upload against the hourly quota, while {@code arrivingBytes} of the user's other
   * files are still arriving.
   */
  public void requireUploadQuota(long arrivingBytes, Caller caller, long bytes, long nowMillis) {
    requireWithinHourlyQuota(caller, bytes, nowMillis);
    try {
      requireWithinHourlyQuota(caller, bytes + arrivingBytes, nowMillis);
    } catch (Refusal unlessTheyFail) {
      throw Refusal.throttled(
          "files that are still arriving may use up the allowance of %s ('users.uploadPerHour')"
              .formatted(caller.user()),
          StorageQuota.RETRY_WHILE_WRITING);
    }
  }

  /** Notes that a user has sent a file's content, and so may name the file in a spec. */
  public void uploaded(Caller caller, String sha256, long bytes, long nowMillis) {
    requireWithinHourlyQuota(caller, bytes, nowMillis);
    claim(new Entry.Uploaded(caller.user(), sha256, bytes, nowMillis));
  }

  /** Keeps an upload that the user already has for another hour. */
  public void renew(Caller caller, String sha256, long nowMillis) {
    claim(new Entry.Uploaded(caller.user(), sha256, 0, nowMillis));
  }

  public SecretManager secrets() {
    return new SecretManager(ledger);
  }

  public TokenRegistry tokens() {
    return tokens;
  }

  public void revoke(Caller caller, Revocation asked) {
    Revocation revocation = tokens.withExpiry(asked);
    if (state.tenants().revocations().with(revocation).bySubject().size() > REVOCATIONS) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          REVOCATIONS
              + " tokens are revoked already; give tokens an expiry, and replace the cluster's key");
    }
    ledger.record(new Entry.Revoked(revocation));
    ledger
        .events()
        .recordClusterAction(
            caller,
            "revoked",
            null,
            caller.user() + " revoked " + revocation.subject(),
            revocation.atMillis());
  }

  public void onAdmitted(App app) {
    maybePending.computeIfAbsent(app.user(), first -> new ArrayList<>()).add(app.id());
  }

  public void requireFewPending(String user) {
    int limit = quotas.pendingApps();
    List<AppId> apps = maybePending.getOrDefault(user, List.of());
    if (apps.size() >= limit && keepPending(apps).size() >= limit) {
      throw Refusal.throttled(user + " has the limit of " + limit + " pending apps", PENDING_RETRY);
    }
  }

  public void tick(long nowMillis) {
    tokens.journalWaiting(nowMillis);
    if (nowMillis >= nextSweepMillis) {
      nextSweepMillis = nowMillis + SWEEP_MILLIS;
      tokens.dropExpired(nowMillis);
      maybePending.values().removeIf(apps -> keepPending(apps).isEmpty());
      long untilMillis = nowMillis - CLAIM_LIFE.toMillis();
      if (state.tenants().hasUploadsUntil(untilMillis)) {
        ledger.record(new Entry.UploadsLapsed(untilMillis));
      }
    }
  }

  private void claim(Entry.Uploaded upload) {
    Map<String, Long> claims = state.tenants().uploadsOf(upload.user()).claims();
    if (claims.size() >= UPLOADS_PER_HOUR && !claims.containsKey(upload.sha256())) {
      throw Refusal.throttled(
          "%s may upload or reuse %d files an hour".formatted(upload.user(), UPLOADS_PER_HOUR),
          Duration.ofMillis(SWEEP_MILLIS));
    }
    ledger.record(upload);
  }

  private List<AppId> keepPending(List<AppId> apps) {
    apps.removeIf(id -> state.findApp(id).filter(app -> app.state() == AppState.PENDING).isEmpty());
    return apps;
  }
}
