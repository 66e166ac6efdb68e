package io.weft.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import io.weft.protocol.Caller;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScheduleRoutesTest extends ServedApi {
  private static final String NIGHTLY =
      "{name: nightly, schedule: '@yearly', tasks: {t: {command: [a], secrets: {KEY: hush}}}, %s}";

  /** It walks the router, so a new route cannot be forgotten. */
  @Test
  void everyRouteOfAGroupsScheduleIsOpenToItsMembersAlone() {
    become("owner", Caller.Role.USER, "team");
    assertThat(send("POST", "/api/v1/apps", NIGHTLY.formatted("group: team")).statusCode())
        .isEqualTo(201);
    List<String[]> routes =
        routes()
            .filter(route -> route.contains(":schedule"))
            .sorted(Comparator.comparing(route -> route.startsWith("DELETE")))
            .map(route -> (route.replace(":schedule", "nightly") + "?user=owner").split(" "))
            .toList();

    become("other", Caller.Role.USER);
    assertThat(send("GET", "/api/v1/schedules", "").body()).isEqualToIgnoringWhitespace("[]");
    assertThat(routes)
        .hasSize(6)
        .allSatisfy(route -> assertThat(send(route[0], route[1], "").statusCode()).isEqualTo(404));

    become("colleague", Caller.Role.USER, "team");
    assertThat(routes)
        .allSatisfy(
            route ->
                assertThat(send(route[0], route[1], "").body())
                    .containsAnyOf("nightly", "app-1")
                    .doesNotContain("hush", "no schedule"));
    assertThat(json(send("GET", "/api/v1/apps/nightly", "")).getString("user")).isEqualTo("owner");
    assertThat(send("GET", "/api/v1/schedules/nightly", "").statusCode()).isEqualTo(404);
  }

  @Test
  void anAdministratorMustSayWhoseOfTwoIsMeant() {
    for (String user : List.of("ann", "bob")) {
      become(user, Caller.Role.USER);
      send("POST", "/api/v1/apps", NIGHTLY.formatted(""));
    }
    become("root", Caller.Role.ADMIN);

    assertThat(send("POST", "/api/v1/schedules/nightly/pause", "").body())
        .contains("2 users have a schedule 'nightly'");
    JsonObject paused = json(send("POST", "/api/v1/schedules/nightly/pause?user=bob", ""));
    assertThat(List.of(paused.getString("user"), paused.getString("state")))
        .containsExactly("bob", "paused");
  }
}
