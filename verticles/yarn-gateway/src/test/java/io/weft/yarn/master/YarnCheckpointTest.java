package io.weft.yarn.master;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Outcome;
import java.util.List;
import org.junit.jupiter.api.Test;

class YarnCheckpointTest {
  @Test
  void aCheckpointOfVersion1OpensAndALaterOneIsRefused() {
    String sample =
        """
        {"version":1,"attempt":2,"failures":1,"presence":{"host":"h","rpcPort":3,"trackingUrl":"u"},
        "verdict":{"state":"FAILED","exitCode":4,"message":"no"},"handedOverUpTo":5,
        "unheard":[{"number":6,"attempt":1,"status":-100,"diagnostics":"lost"}]}""";

    assertThat(YarnCheckpoint.read(sample.getBytes(UTF_8)))
        .isEqualTo(
            new YarnCheckpoint(
                1,
                2,
                1,
                new YarnCheckpoint.Registration("h", 3, "u"),
                Outcome.failed(4, "no"),
                5,
                List.of(new Completion(6, 1, -100, "lost"))));
    assertThatThrownBy(() -> YarnCheckpoint.read("{\"version\":2,\"attempt\":[]}".getBytes(UTF_8)))
        .hasMessageContaining("has format version 2");
  }
}
