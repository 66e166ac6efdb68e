package io.weft.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AppState;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the apps of a listing. An app must match each part that is given. */
public final class AppSelection {
  private final @Nullable String user;
  private final @Nullable String name;
  private final List<AppState> states;
  private final @Nullable Duration since;

  /** Each of {@code states} names one state, or several with commas between them. */
  public AppSelection(
      @Nullable String user, @Nullable String name, List<String> states, @Nullable Duration since) {
    this.user = user;
    this.name = name;
    this.states =
        states.stream()
            .flatMap(list -> Stream.of(list.split(",", -1)))
            .map(AppSelection::state)
            .distinct()
            .toList();
    this.since = since;
  }

  public boolean matches(String appUser, String appName, AppState state, long ageMillis) {
    return (user == null || user.equals(appUser))
        && (name == null || name.equals(appName))
        && (states.isEmpty() || states.contains(state))
        && (since == null || ageMillis <= since.toMillis());
  }

  /** The query of the route that lists apps. */
  public String toQuery() {
    StringJoiner query = new StringJoiner("&");
    if (user != null) {
      query.add("user=" + URLEncoder.encode(user, UTF_8));
    }
    if (name != null) {
      query.add("name=" + URLEncoder.encode(name, UTF_8));
    }
    states.forEach(state -> query.add("state=" + state.name()));
    if (since != null) {
      query.add("since=" + URLEncoder.encode(Durations.format(since), UTF_8));
    }
    return query.toString();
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
