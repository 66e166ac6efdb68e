package io.weft.engine.state;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * One user's recent uploads. A transfer counts against the hourly allowance. A claim keeps the file
 * for an app that is yet to be submitted. Renewing or releasing a claim leaves its transfer as it
 * is.
 */
public final class UploadClaims {
  /** The memory that a transfer or a claim takes. */
  private static final int ENTRY_BYTES = 240;

  private final Map<String, Entry.Uploaded> transfers = new LinkedHashMap<>();
  private final Map<String, Long> claimedAtMillis = new TreeMap<>();
  private final String user;
  private final BlobIndex blobs;
  private final MemoryAccounts accounts;
  private long chargedBytes;

  UploadClaims(String user, BlobIndex blobs, MemoryAccounts accounts) {
    this.accounts = accounts;
    this.user = user;
    this.blobs = blobs;
  }

  /** The latest transfer of each file, oldest first. */
  public Collection<Entry.Uploaded> transfers() {
    return Collections.unmodifiableCollection(transfers.values());
  }

  /** When each claim was last made or renewed, by the file's hash. */
  public Map<String, Long> claims() {
    return Collections.unmodifiableMap(claimedAtMillis);
  }

  boolean isEmpty() {
    return transfers.isEmpty() && claimedAtMillis.isEmpty();
  }

  boolean hasAnyUntil(long untilMillis) {
    return transfers.values().stream().anyMatch(each -> each.atMillis() <= untilMillis)
        || claimedAtMillis.values().stream().anyMatch(atMillis -> atMillis <= untilMillis);
  }

  void add(Entry.Uploaded upload) {
    if (upload.bytes() > 0) {
      transfers.remove(upload.sha256());
      transfers.put(upload.sha256(), upload);
    }
    if (claimedAtMillis.put(upload.sha256(), upload.atMillis()) == null) {
      blobs.claim(upload);
    }
    recharge();
  }

  void release(List<String> uploads) {
    for (String sha256 : uploads) {
      if (claimedAtMillis.remove(sha256) != null) {
        blobs.unclaim(user, sha256);
      }
    }
    recharge();
  }

  void lapse(long untilMillis) {
    transfers.values().removeIf(each -> each.atMillis() <= untilMillis);
    release(
        claimedAtMillis.entrySet().stream()
            .filter(claim -> claim.getValue() <= untilMillis)
            .map(Map.Entry::getKey)
            .toList());
  }

  void snapshot(Consumer<Entry> entries) {
    for (Entry.Uploaded transfer : transfers.values()) {
      entries.accept(transfer);
      if (!claimedAtMillis.containsKey(transfer.sha256())) {
        entries.accept(new Entry.UploadsReleased(user, List.of(transfer.sha256())));
      }
    }
    claimedAtMillis.forEach(
        (sha256, atMillis) -> entries.accept(new Entry.Uploaded(user, sha256, 0, atMillis)));
  }

  private void recharge() {
    long bytes = (long) ENTRY_BYTES * (transfers.size() + claimedAtMillis.size());
    accounts.charge(user, bytes - chargedBytes);
    chargedBytes = bytes;
  }
}
