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
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Every app that is remembered, in the orders in which they are looked for. */
public final class Apps {
  private record SubmitKey(String user, @Nullable String idempotencyKey) {}

  /** Ids only rise, so these two are in their order. */
  private final Map<AppId, App> byId = new LinkedHashMap<>();

  private final Map<AppId, App> unsettled = new LinkedHashMap<>();
  private final NavigableSet<App> ended =
      new TreeSet<>(
          Comparator.comparingLong((App app) -> requireNonNull(app.ended()).atMillis())
              .thenComparing(App::id));
  private final Map<SubmitKey, App> byKey = new HashMap<>();
  private final Map<AppId, Integer> reruns = new HashMap<>();
  private long containersOfEnded;

  /** Those that have not ended or still hold something, oldest first. */
  public Collection<App> unsettled() {
    return Collections.unmodifiableCollection(unsettled.values());
  }

  /** In the order of their ends. */
  public Collection<App> ended() {
    return Collections.unmodifiableCollection(ended);
  }

  public int liveCount() {
    return byId.size() - ended.size();
  }

  public long containersOfEnded() {
    return containersOfEnded;
  }

  /** Whether another app inherits from it. */
  public boolean hasReruns(App app) {
    return reruns.containsKey(app.id());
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
  }

  /** Call it once all of its containers are there. */
  void noteEnd(App app) {
    ended.add(app);
    containersOfEnded += app.containers().all().size();
  }

  void noteSettled(App app) {
    unsettled.remove(app.id());
  }

  void forget(App app) {
    byId.remove(app.id());
    ended.remove(app);
    byKey.remove(keyOf(app));
    containersOfEnded -= app.containers().all().size();
    countRerun(app, -1);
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
