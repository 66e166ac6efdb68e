package io.weft.engine.state;

import io.weft.protocol.Footprint;
import io.weft.protocol.SecretId;
import java.util.Collection;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The secrets that users and groups have stored, and which of them an app gets. */
public final class StoredSecrets {
  private final NavigableMap<SecretId, Entry.SecretSet> byId = new TreeMap<>();
  private final MemoryAccounts accounts;
  private long changes;

  StoredSecrets(MemoryAccounts accounts) {
    this.accounts = accounts;
  }

  /** The value that an app gets for a name. */
  public Optional<String> valueFor(App app, String name) {
    return findFor(app, name).map(Entry.SecretSet::value);
  }

  /** Without a share, a colleague could name any secret of the owner's and print it. */
  public Optional<Entry.SecretSet> findFor(App app, String name) {
    return findFor(app.user(), app.group(), name)
        .filter(
            secret ->
                app.group() == null || secret.id().shared() || app.sharedSecrets().contains(name));
  }

  /** An app finds its group's secret first, and then its owner's. */
  public Optional<Entry.SecretSet> findFor(String owner, @Nullable String group, String name) {
    return Optional.ofNullable(group)
        .flatMap(team -> find(SecretId.ofGroup(team, name)))
        .or(() -> find(SecretId.ofUser(owner, name)));
  }

  public Optional<Entry.SecretSet> find(SecretId id) {
    return Optional.ofNullable(byId.get(id));
  }

  /** Rises whenever any secret changes. Only the counts of one copy of the state compare. */
  public long changes() {
    return changes;
  }

  /** Users' secrets come first. Each owner's are sorted by name. */
  public Collection<Entry.SecretSet> all() {
    return Collections.unmodifiableCollection(byId.values());
  }

  /** How many secrets the owner of this one has. */
  public long countBeside(SecretId id) {
    return byId.tailMap(new SecretId(id.shared(), id.owner(), "")).keySet().stream()
        .takeWhile(each -> each.shared() == id.shared() && each.owner().equals(id.owner()))
        .count();
  }

  /** Returns false if the entry is not about a secret. */
  boolean apply(Entry entry) {
    Entry.SecretSet old;
    if (entry instanceof Entry.SecretSet set) {
      old = byId.put(set.id(), set);
      accounts.charge(set.setBy(), Footprint.of(set));
    } else if (entry instanceof Entry.SecretDeleted deleted) {
      old = byId.remove(deleted.id());
    } else {
      return false;
    }
    if (old != null) {
      accounts.charge(old.setBy(), -Footprint.of(old));
    }
    changes++;
    return true;
  }
}
