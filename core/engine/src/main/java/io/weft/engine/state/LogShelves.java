package io.weft.engine.state;

import io.weft.api.AppId;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The bundles of logs of all apps together. */
public final class LogShelves {
  /** A bundle, and whose it is. */
  public record Shelved(AppId app, LogShelf.Bundle bundle) {}

  private final NavigableSet<Shelved> byAge =
      new TreeSet<>(
          Comparator.comparingLong((Shelved each) -> each.bundle().atMillis())
              .thenComparing(Shelved::app)
              .thenComparing(each -> each.bundle().sha256()));
  private final NavigableSet<AppId> withSeveral = new TreeSet<>();
  private long bytes;

  public Optional<Shelved> oldest() {
    return byAge.isEmpty() ? Optional.empty() : Optional.of(byAge.first());
  }

  public long bytes() {
    return bytes;
  }

  /** The apps that have more than one. */
  public Stream<AppId> withSeveral() {
    return withSeveral.stream();
  }

  Stream<String> blobs() {
    return byAge.stream().map(each -> each.bundle().sha256());
  }

  void apply(App app, Entry.LogsChanged change) {
    drop(app, Set.copyOf(change.dropped())::contains);
    for (LogShelf.Bundle bundle : change.added()) {
      bytes += byAge.add(new Shelved(app.id(), bundle)) ? bundle.bytes() : 0;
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
    for (LogShelf.Bundle bundle : app.logs().bundles()) {
      if (gone.test(bundle.sha256()) && byAge.remove(new Shelved(app.id(), bundle))) {
        bytes -= bundle.bytes();
      }
    }
  }
}
