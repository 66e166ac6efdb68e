package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The bundles of logs of all apps together. */
public final class LogIndex {
  /** A bundle, and whose it is. */
  public record Shelved(AppId app, AppLogs.Bundle bundle) {}

  private static final Comparator<Shelved> BY_AGE =
      Comparator.comparingLong((Shelved each) -> each.bundle().atMillis())
          .thenComparing(Shelved::app)
          .thenComparing(each -> each.bundle().sha256());

  private static final class Share {
    final NavigableSet<Shelved> byAge = new TreeSet<>(BY_AGE);
    long bytes;
  }

  private final NavigableSet<Shelved> byAge = new TreeSet<>(BY_AGE);
  private final Map<String, Share> byUser = new TreeMap<>();
  private final NavigableSet<AppId> withSeveral = new TreeSet<>();
  private long bytes;

  public Optional<Shelved> oldest() {
    return byAge.isEmpty() ? Optional.empty() : Optional.of(byAge.first());
  }

  public Optional<Shelved> oldestOf(String user) {
    return Optional.ofNullable(byUser.get(user)).map(share -> share.byAge.first());
  }

  /** The oldest bundle of the user whose logs take the most bytes. */
  public Optional<Shelved> oldestOfLargestUser() {
    return byUser.values().stream()
        .max(Comparator.comparingLong(share -> share.bytes))
        .map(share -> share.byAge.first());
  }

  public long bytes() {
    return bytes;
  }

  /** The apps that have more than one. */
  public Stream<AppId> withSeveral() {
    return withSeveral.stream();
  }

  void apply(App app, Entry.LogsChanged change) {
    drop(app, Set.copyOf(change.dropped())::contains);
    for (AppLogs.Bundle bundle : change.added()) {
      Shelved added = new Shelved(app.id(), bundle);
      if (byAge.add(added)) {
        Share share = byUser.computeIfAbsent(app.user(), first -> new Share());
        share.byAge.add(added);
        share.bytes += bundle.bytes();
        bytes += bundle.bytes();
      }
    }
    app.logs().apply(change);
    if (app.logs().bundles().size() > 1) {
      withSeveral.add(app.id());
    }
  }

  void forget(App app) {
    drop(app, sha256 -> true);
  }

  private void drop(App app, Predicate<String> gone) {
    withSeveral.remove(app.id());
    for (AppLogs.Bundle bundle : app.logs().bundles()) {
      Shelved dropped = new Shelved(app.id(), bundle);
      if (gone.test(bundle.sha256()) && byAge.remove(dropped)) {
        Share share = requireNonNull(byUser.get(app.user()));
        share.byAge.remove(dropped);
        share.bytes -= bundle.bytes();
        bytes -= bundle.bytes();
        if (share.byAge.isEmpty()) {
          byUser.remove(app.user());
        }
      }
    }
  }
}
