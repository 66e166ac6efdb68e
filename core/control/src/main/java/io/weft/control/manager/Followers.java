package io.weft.control.manager;

import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.protocol.report.AppUpdate;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Those who follow apps, to whom each committed update is pushed. */
final class Followers {
  private static final int MAX_FOLLOWERS = 10_000;

  private final Map<AppId, Set<Follower>> byApp = new HashMap<>();
  private final Map<Follower, AppId> appOf = new HashMap<>();

  /** Hands the follower the app as it stands, and from then on each update. */
  void add(AppUpdate whole, Follower follower) {
    if (!whole.last()) {
      if (appOf.size() >= MAX_FOLLOWERS) {
        throw Refusal.unavailable(
            MAX_FOLLOWERS + " clients already follow apps; try again shortly");
      }
      appOf.put(follower, whole.app().id());
      byApp.computeIfAbsent(whole.app().id(), app -> new LinkedHashSet<>()).add(follower);
    }
    follower.update(whole);
  }

  void remove(Follower follower) {
    AppId app = appOf.remove(follower);
    Set<Follower> others = byApp.get(app);
    if (others != null && others.remove(follower) && others.isEmpty()) {
      byApp.remove(app);
    }
  }

  void publish(AppUpdate update) {
    for (Follower follower : List.copyOf(byApp.getOrDefault(update.app().id(), Set.of()))) {
      follower.update(update);
      if (update.last()) {
        remove(follower);
      }
    }
  }

  void dropAll(Refusal reason) {
    List.copyOf(appOf.keySet()).forEach(follower -> follower.lost(reason));
    appOf.clear();
    byApp.clear();
  }
}
