package io.weft.web.routes;

import io.weft.api.AppState;
import io.weft.api.Refusal;
import io.weft.rm.service.AppHandle;
import io.weft.web.http.Exchange;
import java.time.Duration;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the apps of a listing by a request's parameters. An app must match each that is given.
 */
final class AppFilter {
  private AppFilter() {}

  static Predicate<AppHandle> of(Exchange exchange, long nowMillis) {
    String user = exchange.request().getParam("user");
    String name = exchange.request().getParam("name");
    Set<AppState> states =
        exchange.request().params().getAll("state").stream()
            .flatMap(list -> Stream.of(list.split(",", -1)))
            .map(AppFilter::state)
            .collect(Collectors.toSet());
    long sinceMillis =
        nowMillis - exchange.duration("since", Duration.ofMillis(nowMillis)).toMillis();
    return app ->
        (user == null || user.equals(app.user()))
            && (name == null || name.equals(app.name()))
            && (states.isEmpty() || states.contains(app.state()))
            && app.submittedAtMillis() >= sinceMillis;
  }

  private static AppState state(String text) {
    return Stream.of(AppState.values())
        .filter(state -> state.name().equalsIgnoreCase(text.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                Refusal.invalid(
                    "'"
                        + text
                        + "' is not a state; give pending, running, succeeded, failed or killed"));
  }
}
