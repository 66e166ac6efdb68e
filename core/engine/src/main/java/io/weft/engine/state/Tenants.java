package io.weft.engine.state;

import io.weft.protocol.TokenFacts;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * What is kept about users apart from their apps: their uploads, usage, tokens, secrets and
 * schedules.
 */
public final class Tenants {
  private final NavigableMap<String, UploadClaims> uploads = new TreeMap<>();
  private final Map<String, TokenFacts> tokens = new LinkedHashMap<>();
  private final BlobIndex blobs;
  private final MemoryAccounts accounts;
  private final UsageHistory usage;
  private final StoredSecrets secrets;
  private final Schedules schedules;
  private Revocations revocations = Revocations.NONE;

  Tenants(MemoryAccounts accounts, BlobIndex blobs) {
    this.blobs = blobs;
    this.accounts = accounts;
    this.usage = new UsageHistory(accounts);
    this.secrets = new StoredSecrets(accounts);
    this.schedules = new Schedules(accounts, blobs);
  }

  public UploadClaims uploadsOf(String user) {
    return uploads.getOrDefault(user, new UploadClaims(user, blobs, accounts));
  }

  public boolean hasUploadsUntil(long untilMillis) {
    return uploads.values().stream().anyMatch(own -> own.hasAnyUntil(untilMillis));
  }

  public UsageHistory usage() {
    return usage;
  }

  public StoredSecrets secrets() {
    return secrets;
  }

  public Schedules schedules() {
    return schedules;
  }

  public Revocations revocations() {
    return revocations;
  }

  /** The recorded tokens by id, in the order in which they were recorded. */
  public Map<String, TokenFacts> tokens() {
    return Collections.unmodifiableMap(tokens);
  }

  /** Returns false if the entry is not about uploads, tokens, secrets or schedules. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.Uploaded upload) {
      uploads
          .computeIfAbsent(upload.user(), user -> new UploadClaims(user, blobs, accounts))
          .add(upload);
    } else if (entry instanceof Entry.UploadsReleased released) {
      uploadsOf(released.user()).release(released.uploads());
    } else if (entry instanceof Entry.UploadsLapsed lapsed) {
      uploads.values().forEach(own -> own.lapse(lapsed.untilMillis()));
      uploads.values().removeIf(UploadClaims::isEmpty);
    } else if (entry instanceof Entry.BlobsMeasured sizes) {
      blobs.onMeasured(sizes);
    } else if (entry instanceof Entry.Revoked revoked) {
      revocations = revocations.with(revoked.revocation());
    } else if (entry instanceof Entry.TokenRecorded recorded) {
      tokens.put(recorded.token().id(), recorded.token());
    } else if (entry instanceof Entry.TokensDropped dropped) {
      dropped.ids().forEach(tokens::remove);
    } else {
      return secrets.apply(entry) || schedules.apply(entry);
    }
    return true;
  }

  /** Leaves out the {@link #usage}, which has images of its own. */
  void snapshot(Consumer<Entry> entries) {
    uploads.values().forEach(own -> own.snapshot(entries));
    secrets.all().forEach(entries);
    schedules.all().forEach(each -> entries.accept(new Entry.ScheduleSet(each)));
    tokens.values().forEach(each -> entries.accept(new Entry.TokenRecorded(each)));
    revocations.bySubject().values().forEach(each -> entries.accept(new Entry.Revoked(each)));
  }
}
