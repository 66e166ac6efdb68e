package io.weft.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.weft.protocol.Caller;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.report.TokenReport;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TokenListTest extends ServedApi {
  @Test
  void aTokenIsListedOnceMadeOrUsedAndItsIdRevokesIt() {
    become("root", Caller.Role.ADMIN);
    JsonObject made =
        json(send("POST", "/api/v1/tokens", "{user: ann, groups: [data], expires: 1d}"));
    JsonObject listed = list("?user=ann").get(0);
    assertThat(listed.getMap())
        .containsEntry("id", made.getString("id"))
        .containsEntry("groups", List.of("data"))
        .containsEntry("role", "user")
        .containsEntry("expiresAtMillis", made.getLong("expiresAtMillis"))
        .containsEntry("revokedAtMillis", null);
    assertThat(send("GET", "/api/v1/tokens", "").body()).doesNotContain("eyJ");

    send("POST", "/api/v1/tokens/revoke", "token: " + listed.getString("id"));
    assertThat(list("?user=ann").get(0).getLong("revokedAtMillis")).isPositive();

    become("bob", Caller.Role.USER);
    assertThat(list("")).extracting(token -> token.getString("user")).containsExactly("bob");
    become("root", Caller.Role.ADMIN);
    assertThat(list(""))
        .extracting(token -> token.getString("user"))
        .contains("root", "ann", "bob");
    assertThat(send("GET", "/api/v1/tokens?user=a%20b", "").statusCode()).isEqualTo(400);
  }

  @Test
  void aTokenThatWasMadeWithoutAMajorityEndsWithItsMakers() {
    TokenReport admins =
        tokens.issue(new Caller("root", List.of(), Caller.Role.ADMIN), Duration.ofHours(1));
    TokenFacts maker = tokens.verify(admins.token()).await().facts();
    TokenReport made =
        tokens.issueOnBehalfOf(maker, new Caller("ann", List.of(), Caller.Role.ADMIN), null);
    assertThat(made.expiresAtMillis()).isEqualTo(admins.expiresAtMillis());
    authorization = "Bearer " + made.token();
    assertThat(list("?user=ann")).hasSize(1);

    send("POST", "/api/v1/tokens/revoke", "token: " + admins.id());

    assertThat(send("GET", "/api/v1/ping", "").body()).contains("was revoked");
  }

  private List<JsonObject> list(String query) {
    JsonArray all = new JsonArray(send("GET", "/api/v1/tokens" + query, "").body());
    return IntStream.range(0, all.size()).mapToObj(all::getJsonObject).toList();
  }
}
