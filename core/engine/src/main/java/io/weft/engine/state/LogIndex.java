package io.weft.engine.state;

import io.weft.api.AppId;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The log bundles of all apps, by age and by user, from which retention and quotas pick what to
 * remove.
 */
public final class LogIndex {
  /** A log bundle and its app. */
  public record AppBundle(AppId app, AppLogs.Bundle bundle) {}

  private static final Comparator<AppBundle> BY_AGE =
      Comparator.comparingLong((AppBundle each) -> each.bundle().atMillis())
          .thenComparing(AppBundle::app)
          .thenComparing(each -> each.bundle().sha256());

  private final UserShares<AppBundle> bundles =
      new UserShares<>(BY_AGE, each -> each.bundle().bytes());
  private final NavigableSet<AppId> withSeveral = new TreeSet<>();

  public Optional<AppBundle> oldest() {
    return bundles.all().stream().findFirst();
  }

  public Optional<AppBundle> oldestOf(String user) {
    return bundles.oldestOf(user);
  }

  /** The oldest bundle of the user whose logs take the most bytes. */
  public Optional<AppBundle> oldestOfLargestUser() {
    return bundles.oldestOfLargestUser();
  }

  public long bytes() {
    return bundles.bytes();
  }

  /** The apps that have more than one bundle, which could be merged. */
  public Stream<AppId> withSeveral() {
    return withSeveral.stream();
  }

  void apply(App app, Entry.LogsChanged change) {
    drop(app, Set.copyOf(change.dropped())::contains);
    change.added().forEach(bundle -> bundles.add(app.user(), new AppBundle(app.id(), bundle)));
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
      if (gone.test(bundle.sha256())) {
        bundles.remove(app.user(), new AppBundle(app.id(), bundle));
      }
    }
  }
}
