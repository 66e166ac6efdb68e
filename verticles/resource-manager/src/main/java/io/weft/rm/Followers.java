package io.weft.rm;

import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.protocol.report.AppUpdate;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Those who follow apps, to whom each committed update is pushed. */
final class Followers {
  private static final int MAX_FOLLOWERS = 10_000;

  private final Map<AppId, Set<Consumer<AppUpdate>>> byApp = new HashMap<>();
  private final Map<Consumer<AppUpdate>, AppId> appOf = new HashMap<>();

  /** Hands the follower the app as it stands, and from then on each update. */
  void add(AppUpdate whole, Consumer<AppUpdate> follower) {
    if (!whole.last()) {
      if (appOf.size() >= MAX_FOLLOWERS) {
        throw Refusal.unavailable(
            MAX_FOLLOWERS + " clients already follow apps; try again shortly");
      }
      appOf.put(follower, whole.app().id());
      byApp.computeIfAbsent(whole.app().id(), app -> new LinkedHashSet<>()).add(follower);
    }
    follower.accept(whole);
  }

  void remove(Consumer<AppUpdate> follower) {
    AppId app = appOf.remove(follower);
    Set<Consumer<AppUpdate>> others = byApp.get(app);
    if (others != null && others.remove(follower) && others.isEmpty()) {
      byApp.remove(app);
    }
  }

  void publish(AppUpdate update) {
    for (Consumer<AppUpdate> follower :
        List.copyOf(byApp.getOrDefault(update.app().id(), Set.of()))) {
      follower.accept(update);
      if (update.last()) {
        remove(follower);
      }
    }
  }
}
