package io.weft.rm.access;

import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Caller;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the app that a user means by an id, a name or {@code last}. */
final class AppFinder {
  private AppFinder() {}

  static App find(ClusterState state, Caller caller, String reference) {
    return AppId.parse(reference)
        .flatMap(state::findApp)
        .orElseGet(() -> byName(state, caller, reference));
  }

  /**
   * A live app is preferred to an ended app, and the caller's own app to their group's, and that to
   * another user's. But another user's live app that the caller may not manage does not hide the
   * caller's own ended app.
   */
  private static App byName(ClusterState state, Caller caller, String name) {
    Predicate<App> own = app -> app.user().equals(caller.user());
    if (name.equals("last")) {
      // A run that the clock has started must not take the place of the job that its owner has just
      // typed.
      return newest(state.apps().stream().filter(own.and(App::wasRequested)))
          .or(() -> newest(state.apps().stream().filter(own)))
          .orElseThrow(() -> Refusal.notFound(caller.user() + " has no app yet"));
    }
    List<App> named = state.apps().stream().filter(app -> app.spec().name().equals(name)).toList();
    Predicate<App> ours = own.or(app -> caller.isMemberOf(app.group()));
    boolean hasOwn = named.stream().anyMatch(ours);
    List<App> live =
        named.stream()
            .filter(app -> !app.hasEnded() && (!hasOwn || AccessPolicy.mayManage(caller, app)))
            .toList();
    List<App> candidates = Namesakes.closest(live, own, ours);
    if (candidates.size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%d live apps are named '%s'; use an id, such as one of %s"
              .formatted(
                  candidates.size(), name, candidates.stream().limit(5).map(App::id).toList()));
    }
    return newest(candidates.stream())
        .or(() -> newest(named.stream().filter(ours)))
        .orElseThrow(
            () ->
                Refusal.notFound(
                    newest(named.stream())
                        .map(
                            other ->
                                "'%s' is %s's and has ended; use its id, %s"
                                    .formatted(name, other.user(), other.id()))
                        .orElseGet(() -> whyNone(state, caller, name))));
  }

  private static String whyNone(ClusterState state, Caller caller, String name) {
    return state.tenants().schedules().all().stream()
            .anyMatch(each -> each.name().equals(name) && AccessPolicy.mayManage(caller, each))
        ? "the schedule '"
            + name
            + "' has no run to show; 'weft schedules' says when the next is due"
        : "there is no app '" + name + "'; 'weft apps' lists them";
  }

  private static Optional<App> newest(Stream<App> apps) {
    return apps.max(Comparator.comparing(App::id));
  }
}
