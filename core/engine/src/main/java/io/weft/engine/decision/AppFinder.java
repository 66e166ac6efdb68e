package io.weft.engine.decision;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Caller;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the app that a user means. */
public final class AppFinder {
  private final ClusterState state;

  public AppFinder(ClusterState state) {
    this.state = state;
  }

  /** Finds an app by its id, its name or {@code last}, if the caller may manage it. */
  public App resolve(Caller caller, String reference) {
    App app =
        AppId.parse(reference).flatMap(state::findApp).orElseGet(() -> byName(caller, reference));
    if (!caller.mayManageAppsOf(app.user())) {
      throw new Refusal(
          Refusal.Kind.FORBIDDEN,
          app.id() + " belongs to " + app.user() + "; only they and administrators may do this");
    }
    return app;
  }

  public Container resolve(Caller caller, String reference, ContainerId id) {
    App app = resolve(caller, reference);
    return app.containers()
        .find(id)
        .orElseThrow(() -> Refusal.notFound(app.id() + " has no container " + id));
  }

  /**
   * A live app goes before a finished one, unless it is out of reach, and the caller's own before
   * another's.
   */
  private App byName(Caller caller, String name) {
    Predicate<App> own = app -> app.user().equals(caller.user());
    if (name.equals("last")) {
      return newest(state.apps().stream().filter(own))
          .orElseThrow(() -> Refusal.notFound(caller.user() + " has no app yet"));
    }
    List<App> named = state.apps().stream().filter(app -> app.spec().name().equals(name)).toList();
    boolean hasOwn = named.stream().anyMatch(own);
    List<App> live =
        named.stream()
            .filter(app -> !app.hasEnded() && (!hasOwn || caller.mayManageAppsOf(app.user())))
            .toList();
    List<App> candidates = live.stream().anyMatch(own) ? live.stream().filter(own).toList() : live;
    if (candidates.size() > 1) {
      List<AppId> some = candidates.stream().limit(5).map(App::id).toList();
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          candidates.size()
              + " live apps are named '"
              + name
              + "'; use an id, such as one of "
              + some);
    }
    return newest(candidates.stream())
        .or(() -> newest(named.stream().filter(own)))
        .orElseThrow(
            () ->
                Refusal.notFound(
                    newest(named.stream())
                        .map(
                            other ->
                                "'"
                                    + name
                                    + "' is "
                                    + other.user()
                                    + "'s and has ended; use its id, "
                                    + other.id())
                        .orElse("there is no app '" + name + "'; 'weft apps' lists them")));
  }

  private static Optional<App> newest(Stream<App> apps) {
    return apps.max(Comparator.comparing(App::id));
  }
}
