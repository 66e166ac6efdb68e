package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** All schedules. Each holds its uploads, and counts against its owner's memory. */
public final class Schedules {
  private final NavigableMap<StoredSchedule.Key, StoredSchedule> byKey =
      new TreeMap<>(StoredSchedule.Key.ORDER);
  private final MemoryAccounts accounts;
  private final BlobIndex blobs;

  Schedules(MemoryAccounts accounts, BlobIndex blobs) {
    this.accounts = accounts;
    this.blobs = blobs;
  }

  /** Sorted by owner, and then by name. */
  public Collection<StoredSchedule> all() {
    return Collections.unmodifiableCollection(byKey.values());
  }

  public Optional<StoredSchedule> find(StoredSchedule.Key key) {
    return Optional.ofNullable(byKey.get(key));
  }

  /** Returns false if the entry is not about a schedule. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.ScheduleSet set) {
      StoredSchedule schedule = set.schedule();
      accounts.charge(schedule.user(), MemoryCosts.ofSchedule(schedule));
      schedule.spec().uploads().forEach(file -> blobs.claim(schedule.user(), file.sha256()));
      Optional.ofNullable(byKey.put(schedule.key(), schedule)).ifPresent(this::release);
    } else if (entry instanceof Entry.ScheduleAdvanced advanced) {
      byKey.compute(
          advanced.key(),
          (key, schedule) -> requireNonNull(schedule).withProgress(advanced.progress()));
    } else if (entry instanceof Entry.ScheduleDeleted deleted) {
      release(requireNonNull(byKey.remove(deleted.key())));
    } else {
      return false;
    }
    return true;
  }

  private void release(StoredSchedule schedule) {
    accounts.charge(schedule.user(), -MemoryCosts.ofSchedule(schedule));
    schedule.spec().uploads().forEach(file -> blobs.unclaim(schedule.user(), file.sha256()));
  }
}
