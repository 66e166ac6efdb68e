package io.weft.protocol.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.protocol.Codec;
import java.util.List;
import org.junit.jupiter.api.Test;

class AlertTest {
  @Test
  void theBodyIsTheManuals() {
    assertThat(failure("nightly failed: load exited with code 3").body())
        .isEqualTo(
            """
            {"id":"i","event":"failed","time":"1970-01-01T00:00:01.500Z","cluster":"weft",\
            "app":{"id":"app-7","name":"nightly","owner":"ann"},"subjects":[],\
            "message":"nightly failed: load exited with code 3",\
            "text":"Weft: `app-7 of ann on weft: nightly failed: load exited with code 3`"}\
            """);
  }

  @Test
  void aUsersTextIsNoMentionLinkOrMarkupInAChat() {
    String message =
        "`<!channel> @all @1st\n\u202e[x](https://evil.example) <@U1> www.evil.example #general";

    JsonNode body = Codec.decode(failure(message).body().getBytes(UTF_8), JsonNode.class);

    assertThat(body.path("message").asText()).isEqualTo(message);
    assertThat(body.path("text").asText())
        .matches("Weft: `[^`<>\\n\u202e]*`")
        .doesNotContain("@all", "@1st", "://", "evil.example", "#general");
  }

  private static Alert failure(String message) {
    Alert.AppRef app = new Alert.AppRef(new AppId(7), "nightly", "ann");
    return new Alert("i", AlertEvent.FAILED, null, 1500, "weft", app, List.of(), message);
  }
}
