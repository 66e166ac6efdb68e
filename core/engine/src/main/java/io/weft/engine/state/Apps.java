package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All apps that are not forgotten yet, with the indexes that spare a walk over all of them. */
public final class Apps {
  /** Orders ended apps by the time of their end. */
  public static final Comparator<App> BY_END =
      Comparator.comparingLong((App app) -> requireNonNull(app.ended()).atMillis())
          .thenComparing(App::id);

  private record SubmitKey(String user, @Nullable String idempotencyKey) {}

  /** Ids only rise, so this map and the next are in the order of the ids. */
  private final Map<AppId, App> byId = new LinkedHashMap<>();

  private final Map<AppId, App> unsettled = new LinkedHashMap<>();
  private final NavigableSet<App> ended = new TreeSet<>(BY_END);
  private final Map<String, NavigableSet<App>> endedByUser = new TreeMap<>();
  private final Map<SubmitKey, App> byKey = new HashMap<>();
  private final Map<AppId, Integer> reruns = new HashMap<>();

  /** The apps that have not ended or still have live containers, oldest first. */
  public Collection<App> unsettled() {
    return Collections.unmodifiableCollection(unsettled.values());
  }

  /** The ended apps, in the order in which they ended. */
  public NavigableSet<App> ended() {
    return Collections.unmodifiableNavigableSet(ended);
  }

  /** One user's ended apps, in the order in which they ended. */
  public NavigableSet<App> endedOf(String user) {
    return Collections.unmodifiableNavigableSet(
        endedByUser.getOrDefault(user, Collections.emptyNavigableSet()));
  }

  /** The users who have an ended app, sorted by name. */
  public Set<String> usersWithEnded() {
    return Collections.unmodifiableSet(endedByUser.keySet());
  }

  public int liveCount() {
    return byId.size() - ended.size();
  }

  /** The apps that a rerun inherits from, the nearest first. */
  Stream<App> origins(Entry.AppSubmitted rerun) {
    return Stream.iterate(originOf(rerun), Objects::nonNull, app -> originOf(app.submitted()));
  }

  /** Whether a rerun inherits from this app. */
  public boolean hasReruns(App app) {
    return reruns.containsKey(app.id());
  }

  /** A rerun needs the outputs of the app that it repeats. */
  public boolean canForget(App app) {
    return app.isSettled() && !hasReruns(app);
  }

  public Optional<App> findSubmitted(String user, String idempotencyKey) {
    return Optional.ofNullable(byKey.get(new SubmitKey(user, idempotencyKey)));
  }

  Collection<App> all() {
    return Collections.unmodifiableCollection(byId.values());
  }

  @Nullable App find(AppId id) {
    return byId.get(id);
  }

  void add(App app) {
    byId.put(app.id(), app);
    unsettled.put(app.id(), app);
    if (app.submitted().idempotencyKey() != null) {
      byKey.put(keyOf(app), app);
    }
    countRerun(app, 1);
    origins(app.submitted()).forEach(origin -> origin.memory().countLiveRerun(1));
    app.memory().update();
  }

  /** In a restore, call this only after all the app's containers have been added. */
  void onEnded(App app) {
    ended.add(app);
    endedByUser.computeIfAbsent(app.user(), first -> new TreeSet<>(BY_END)).add(app);
  }

  void onSettled(App app) {
    unsettled.remove(app.id());
    app.settle();
    origins(app.submitted()).forEach(origin -> origin.memory().countLiveRerun(-1));
  }

  void forget(App app) {
    byId.remove(app.id());
    ended.remove(app);
    byKey.remove(keyOf(app));
    endedByUser.computeIfPresent(
        app.user(), (user, own) -> own.remove(app) && own.isEmpty() ? null : own);
    app.memory().release();
    countRerun(app, -1);
  }

  private @Nullable App originOf(Entry.AppSubmitted app) {
    return app.rerunOf() == null ? null : byId.get(app.rerunOf().app());
  }

  private void countRerun(App app, int sign) {
    Entry.Origin origin = app.submitted().rerunOf();
    if (origin != null) {
      reruns.merge(origin.app(), sign, Integer::sum);
      reruns.remove(origin.app(), 0);
    }
  }

  private static SubmitKey keyOf(App app) {
    return new SubmitKey(app.user(), app.submitted().idempotencyKey());
  }
}
